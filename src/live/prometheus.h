/* Live figures in Prometheus' text format. Keeps no state. */
#pragma once
#include <stdio.h>

#include "live/rows.h"

struct prometheus_page {
    /* A label of every series, since node_exporter refuses the same series in two files. */
    const char *batch;
    size_t run; /* 0 before the first */
    uint64_t wall_ns;
    const struct live_account *account;
};

/* What stays true when the load has stopped: the counters of the run, and no rate or latency. */
void prometheus_write_totals(FILE *out, const struct prometheus_page *page, bool is_running);

/* The gauges of each target's latest row. */
void prometheus_write_interval(FILE *out, const struct prometheus_page *page,
                               const struct live_rows *rows);
