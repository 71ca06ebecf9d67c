/* The recorder's command line. */
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

struct record_request {
    bool help, version;
    const char *out;
    char **under; /* absolute, and without symbolic links */
    size_t under_count;
    pid_t *pids;
    size_t pid_count;
    char *const *command; /* NULL with --pid */
    uint64_t duration_ns; /* 0 is no limit */
    uint64_t buffer_bytes;
    bool may_use_ebpf, may_use_strace;
};

/* What it allocates lasts as long as the process. */
bool record_request_parse(struct record_request *request, int count, char *words[],
                          struct error *err);

void record_print_help(FILE *out);
