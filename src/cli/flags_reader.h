/* Shared by the files that read flags. */
#pragma once
#include "cli/flags.h"
#include "profile/profile.h"

/* What may be given only once, whichever flag gives it. */
enum claim {
    CLAIM_PROFILE,
    CLAIM_BASE,
    CLAIM_END,
    CLAIM_RANDOM,
    CLAIM_RATIO,
    CLAIM_STRIDE,
    CLAIM_CACHE,
    CLAIM_WRITE_THROUGH,
    CLAIM_MAPPING,
    CLAIM_BYPASS,
    CLAIM_EFFICIENCY,
    CLAIM_COUNT
};

struct cpu_item {
    struct affinity_spec cpus;
    const struct flag_use *use;
};

struct flag_reader {
    struct options *options;
    struct diagnostics *list;
    uint64_t block_bytes;
    const struct flag_use *claims[CLAIM_COUNT];
    const struct flag_use *random; /* the last -r or -rs */
    const struct flag_use *sequential;
    bool has_source;
    struct cpu_item *cpu_items;
    size_t cpu_item_count;
};

#define flag_error(reader, use, ...)                                                               \
    (diagnose_error((reader)->list, (struct origin){ (use)->text, 0 }, __VA_ARGS__), error_false())

/* These two return true, to end a reader. */
bool flag_set(struct flag_reader *reader, const struct flag_use *use, const char *key,
              const char *value);
bool flag_set_number(struct flag_reader *reader, const struct flag_use *use, const char *key,
                     uint64_t value);

/* These report what they refuse. */
bool flag_claim(struct flag_reader *reader, const struct flag_use *use, enum claim claim);
bool flag_size(struct flag_reader *reader, const struct flag_use *use, const char *text,
               size_t length, uint64_t *bytes);

struct flag_number {
    const char *digits; /* and any fraction */
    int length;
    bool negative;
    double value;
};

/* flags_numbers.c */
bool flag_scan_unsigned(struct flag_reader *reader, const struct flag_use *use,
                        struct flag_number *number);
bool flag_read_int(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_time(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_size(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_series(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_progress(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_throughput(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_seed(struct flag_reader *reader, const struct flag_use *use);

/* flags_lists.c: the values that have a syntax of their own. */
bool flag_read_affinity(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_distribution(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_cache(struct flag_reader *reader, const struct flag_use *use);
bool flag_read_hints(struct flag_reader *reader, const struct flag_use *use);

/* Once all are read, as one range of CPUs decides the form of the whole list. */
void flag_finish_affinity(struct flag_reader *reader);
