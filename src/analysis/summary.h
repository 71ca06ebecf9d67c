/* What is kept of a run once its outcome is freed: the core of its Summary element. A fresh run
 * and a stored one give the same summary. It owns its memory; all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/checks.h"
#include "analysis/metrics.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

struct run_label {
    uint32_t span; /* all three count from 1 */
    uint32_t point;
    uint32_t round;
};

/* Why an experiment with a Precision made no more rounds. */
enum rounds_end { ROUNDS_GO_ON, ROUNDS_PRECISE, ROUNDS_DECIDED, ROUNDS_USED_UP };

/* A varied key and its value. */
struct summary_setting {
    char *key;
    char *value;
};

struct summary_target {
    char *name;
    char *path;
};

/* The file or device behind one target. */
struct summary_file {
    char *target; /* its name */
    char *path;
    char *identity;      /* "VOLUME/FILE", or NULL */
    char *preparation;   /* "created", "reused" and so on, or NULL */
    char *stamped;       /* as in struct outcome_target, or NULL */
    uint64_t size_bytes; /* only when read from a stored result; else 0 */
};

/* One of many hosts. */
struct summary_rank {
    char *host;
    enum run_end end;
    double seconds;
    double start_ms; /* after the first rank's start */
    bool straggler;
    uint64_t gathered_bytes;
    struct metrics metrics;
    struct checks checks;
};

struct run_summary {
    struct run_label label;
    enum run_end end;
    enum rounds_end rounds_end; /* of the run after which that was decided */
    bool retried;   /* it failed, and a resumed batch made it again; only the failure is kept */
    double seconds; /* 0: nothing was measured */
    struct summary_setting *settings;
    size_t setting_count;
    struct metrics metrics;
    struct checks checks;   /* checks_trust() gives the run's Trust */
    uint32_t power_sources; /* of enum power_source; 0 without a figure */
    char *storage;          /* "ext4 on /dev/sda1 (MODEL)"; NULL if it is not known */
    char *mount_points;     /* of its volumes, a line each; only when read from a stored result */
    char *failure;          /* why the run failed or hung, or NULL */
    struct summary_file *files; /* none in a result of Windows DiskSpd, or of release 1.0 */
    size_t file_count;
    struct summary_target *targets; /* in profile order; every kind of result has these */
    size_t target_count;

    /* By rank; none on a single host, and not read back from a stored result. */
    struct summary_rank *ranks;
    size_t rank_count;
    double start_skew_ms;
};

/* Fills the end, seconds, metrics and checks from one host's outcome. The label and settings are
 * the caller's, before or after. `host_is_shared` is as for checks_run. */
void summary_observe(struct run_summary *summary, const struct span_spec *span,
                     const struct outcome *outcome, bool host_is_shared);

/* The same for a run that is under way, which no check vouches for yet. */
void summary_glance(struct run_summary *summary, const struct outcome *so_far);

void summary_add_setting(struct run_summary *summary, const char *key, const char *value);

/* Add to `storage`: first the volumes, then the models of their devices. Any text may be NULL. */
void summary_add_volume(struct run_summary *summary, const char *file_system, const char *source);
void summary_add_model(struct run_summary *summary, const char *model);
/* Copies the texts, of which the last two may be NULL. */
void summary_add_file(struct run_summary *summary, const char *target, const char *path,
                      const char *identity, const char *preparation);

/* Copies the texts. */
void summary_add_target(struct run_summary *summary, const char *name, const char *path);
void summary_list_targets(struct run_summary *summary, const struct outcome *outcome);

/* Fills `storage`, `files`, `targets`, `power_sources` and `failure`. */
void summary_describe_storage(struct run_summary *summary, const struct outcome *outcome);

void summary_free(struct run_summary *summary);

/* The run as each of its targets saw it: that target's metrics under their plain names, and the
 * checks that concern it or the whole run. The parts borrow from the summary, and are freed
 * together. */
struct run_summary *summary_split(const struct run_summary *summary);
void summary_free_parts(struct run_summary *parts, size_t count);

/* A window as it is printed: in seconds, to the microsecond. */
double summary_seconds(uint64_t window_ns);
