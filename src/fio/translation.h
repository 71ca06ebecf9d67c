/* What the subjects of the translation share: where in the jobs they are, and how to put an element
 * or refuse an option. Nothing here looks at a target. Main thread only. */
#pragma once
#include "fio/arguments.h"
#include "fio/job.h"
#include "profile/document.h"

struct translation {
    const struct job_list *jobs;
    const struct fio_command *command; /* NULL if the job serves as a profile */
    struct document *document;
    struct diagnostics *list;
};

/* One file of one clone of a job. */
struct job_target {
    const struct translation *translation;
    const struct job *job;
    uint32_t group;      /* in fio's reports, from 0 */
    uint32_t thread;     /* the clone's number among those of all jobs, from 0 */
    uint32_t clone;      /* its number within the job, from 0 */
    uint32_t file;       /* from 0 */
    uint32_t file_count; /* of each clone */
    struct node *node;   /* its Target, which has a Name */
};

/* The jobs between two stonewalls, which make one time span. */
struct stage {
    const struct translation *translation;
    size_t first_job, job_count; /* in the translation's list */
    struct job_target *targets;  /* by job, then clone, then file */
    size_t target_count;
    struct node *node; /* its TimeSpan */
};

/* The child of that field, which is added if need be. One that repeats is always added. Messages
 * about it name the line of the `cause`, or that of the job if it does not state that option. */
struct node *job_put(const struct job_target *target, struct node *parent, enum field_id id,
                     enum job_option cause);

/* The same, with a value as a profile would spell it, which is checked as if it had been typed. */
PRINTF_LIKE(5)
struct node *job_put_text(const struct job_target *target, struct node *parent, enum field_id id,
                          enum job_option cause, const char *format, ...);

/* The same, with a value in the field's own unit: bytes, ns, 0 or 1, the number of a choice. */
struct node *job_put_number(const struct job_target *target, struct node *parent, enum field_id id,
                            enum job_option cause, uint64_t number);

/* The same, in the Target itself. */
static inline struct node *job_set(const struct job_target *target, enum field_id id,
                                   enum job_option cause, uint64_t number)
{
    return job_put_number(target, target->node, id, cause, number);
}

/* "FILE:LINE: OPTION=VALUE is refused: ...". Returns false. */
PRINTF_LIKE(3)
bool job_refuse(const struct job_target *target, enum job_option option, const char *format, ...);

/* "FILE:LINE: OPTION=VALUE ...", as in "has no effect without runtime". */
PRINTF_LIKE(3)
void job_warn(const struct job_target *target, enum job_option option, const char *format, ...);

/* What a job's `rw` says, which every subject goes by. */
struct job_mode {
    bool valid;
    bool does[JOB_DIRECTIONS]; /* whatever the mix says */
    bool is_random;
    const char *modifier; /* what follows a colon, or NULL */
};

struct job_mode job_mode(const struct job *job);

/* The share of its requests that write, by `rw` and the mix. */
uint64_t job_write_percent(const struct job *job);

/* Whether it runs for its runtime, whatever amount it states. */
static inline bool job_is_timed(const struct job *job)
{
    return job_number(job, JOB_TIME_BASED) && job_number(job, JOB_RUNTIME);
}
