/* What is kept of one result among many: where and when it was made, how it ended, and a few
 * figures of each point. A digest owns its memory; all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/finding.h"
#include "analysis/summary.h"
#include "experiment/verdict.h"

/* From best to worst. */
enum result_state {
    RESULT_COMPLETE,
    RESULT_INVALID,
    RESULT_UNFINISHED,
    RESULT_INTERRUPTED,
    RESULT_FAILED
};

/* Something about the machine or its storage that does not change by itself. */
struct fact {
    const char *name; /* static */
    bool of_storage;
    char *value;
};

/* One metric of one point, in each round that was complete and valid. */
struct measurement {
    uint32_t span;
    char *point; /* its settings; "" if nothing is varied */
    char *metric;
    double *rounds;
    size_t round_count;
};

/* How a requirement was judged. */
struct limit_outcome {
    char *text;
    char *why; /* or NULL */
    enum verdict verdict;
};

struct digest {
    char *name;                 /* of its file */
    uint64_t begin, end;        /* of its text, in the reader's copy */
    char *label, *host, *paths; /* "" for what it lacks */
    char *profile_hash;         /* NULL from Windows */
    char *profile_xml;          /* or NULL */
    bool is_older;              /* of release 1.0 or of Windows, whose hashes are not today's */
    size_t ranks;

    bool is_dated;
    int64_t seconds;     /* since 1970 */
    uint64_t started_ns; /* of its first run, or 0 */

    enum result_state state;
    char *problem; /* why it is not complete, or NULL */
    double errors; /* requests that failed in runs that went on */
    enum check_status trust;
    enum verdict verdict;
    struct limit_outcome *limits;
    size_t limit_count;

    struct fact *facts;
    size_t fact_count;
    struct measurement *measurements;
    size_t measurement_count;
    bool has_more_measurements; /* than DIGEST_MOST_MEASUREMENTS */
    uint64_t fingerprint;       /* of its runs' times and metrics */
};

enum { DIGEST_MOST_MEASUREMENTS = 300 };

const char *result_state_name(enum result_state state);

/* Keeps the worst. `why` may be NULL. */
void digest_note_state(struct digest *digest, enum result_state state, const char *why);

/* Copies the value, which may be NULL. Several different values of one name are joined. */
void digest_add_fact(struct digest *digest, const char *name, bool of_storage, const char *value);

/* NULL if it is not recorded. */
const char *digest_fact(const struct digest *digest, const char *name);

void digest_add_value(struct digest *digest, uint32_t span, const char *point, const char *metric,
                      double value);

/* Notes how the run ended and, if its figures describe the storage, adds those that are followed.
 * With a NULL point it adds none. */
void digest_add_run(struct digest *digest, const struct run_summary *summary, const char *point);

/* The measurement of the same point and metric, looked for first at `likely`; or NULL. */
const struct measurement *digest_measurement(const struct digest *digest,
                                             const struct measurement *like, size_t likely);

/* Takes DiskSpd's form and those of ISO 8601. A time without a zone is in UTC. False for any other
 * text, and for NULL. */
bool digest_parse_date(const char *text, int64_t *seconds);

void digest_free(struct digest *digest);
