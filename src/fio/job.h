/* fio's options, and jobs as plain data: for each option, the value that was given last. Job files
 * and arguments both fill a list of jobs. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "profile/diagnostics.h"
#include "profile/profile.h"

enum { LIMIT_JOBS = 4096 };

#define OPTION(id, ...) id,
enum job_option {
#include "fio/options.def"
    JOB_OPTION_COUNT
};
#undef OPTION

enum option_kind {
    OPTION_TEXT,         /* taken as it is: a name, or a path */
    OPTION_TEXT_OR_BARE, /* the same, which may be left out: then the text is "" */
    OPTION_WORDS,        /* in a syntax of its own, which its subject reads */
    OPTION_FLAG,         /* bare, 0 or 1 */
    OPTION_NUMBER,
    OPTION_NUMBERS, /* one for each direction */
    OPTION_SIZE_OR_PERCENT,
    OPTION_TIME,   /* its number is in ns */
    OPTION_CHOICE, /* its number is the word's place in the list */
};

enum treatment { TREAT_TRANSLATE, TREAT_NO_EFFECT, TREAT_REFUSE };

struct job_option_desc {
    const char *name;
    const char *alias;    /* or NULL */
    const char *fallback; /* or NULL */
    enum option_kind kind;
    enum treatment treatment;
    uint64_t least, most; /* of a number */
    uint64_t unit_ns;     /* of a time without a suffix */
    const char *const *choices;
    const char *note; /* what it becomes, or why it does not; NULL for one that is unsupported */
};

extern const struct job_option_desc job_options[JOB_OPTION_COUNT];

/* By its name or its alias; JOB_OPTION_COUNT if there is none. */
enum job_option job_option_find(const char *name);

enum job_direction { JOB_READS, JOB_WRITES, JOB_TRIMS, JOB_DIRECTIONS };

struct job_setting {
    enum job_option option;
    const char *text; /* as typed, with variables filled in; "" if bare; NULL if it has no value */
    struct origin origin;              /* nowhere, for a default */
    uint32_t order;                    /* higher if it was given later; 0 for a default */
    uint32_t section;                  /* the same for all that were given in one section */
    const struct job_setting *earlier; /* the one that it replaced; NULL for a default */
    uint32_t kb_base;                  /* for the sizes in its text */
    bool is_global;                    /* it was given outside the job */
    bool is_percent;
    /* In a list, the last value goes on for the directions after it, and an empty one leaves the
     * default. All other kinds have the first. */
    uint64_t numbers[JOB_DIRECTIONS];
};

struct job {
    const char *section; /* its name in the file, or after --name */
    struct origin origin;
    bool starts_file; /* it is the first of a job file that follows another, and waits for that */
    const struct job_setting *settings[JOB_OPTION_COUNT]; /* never NULL */
};

static inline bool job_states(const struct job *job, enum job_option option)
{
    return job->settings[option]->order > 0;
}

/* These two give the default of an option that is not stated; without one, NULL and 0. */
static inline const char *job_text(const struct job *job, enum job_option option)
{
    return job->settings[option]->text;
}

static inline uint64_t job_number(const struct job *job, enum job_option option)
{
    return job->settings[option]->numbers[0];
}

/* Of two options that set one thing, such as direct and buffered. The first if neither is stated.
 */
static inline enum job_option job_later(const struct job *job, enum job_option a, enum job_option b)
{
    return job->settings[b]->order > job->settings[a]->order ? b : a;
}

/* What reports call it. */
static inline const char *job_name(const struct job *job)
{
    return job_states(job, JOB_NAME) ? job_text(job, JOB_NAME) : job->section;
}

/* Whether the option has its default value, stated or not. */
bool job_has_default(const struct job *job, enum job_option option);

/* Owns the jobs, their settings and their texts. */
struct job_list {
    struct job *jobs;
    size_t count;
    struct job global;             /* what the next job starts from */
    bool in_job;                   /* options go to the last job, and not to `global` */
    uint32_t section_count;        /* begun so far, the global ones included */
    struct job_setting **settings; /* the defaults, and then all that were given, in order */
    size_t setting_count;
    struct names texts;
    struct names inputs; /* the files that were read */
};

void job_list_init(struct job_list *jobs);
void job_list_free(struct job_list *jobs);

/* A copy that lasts as long as the list, for an origin to borrow. */
const char *job_list_keep(struct job_list *jobs, const char *text);

/* The options that follow go to a new job, or with the name "global" to all later jobs. */
bool job_list_begin(struct job_list *jobs, const char *section, struct origin origin,
                    struct diagnostics *list);

/* `text` is NULL for a bare option. */
bool job_list_set(struct job_list *jobs, enum job_option option, const char *text,
                  struct origin origin, struct diagnostics *list);

/* Says that there is no such option, and which is nearest. Returns false. */
bool job_refuse_name(const char *name, struct origin origin, struct diagnostics *list);
