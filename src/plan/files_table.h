/* The inside of struct target_set, shared by the files*.c of this folder and by nothing else. */
#pragma once
#include "plan/target_set.h"
#include "target/identity.h"
#include "target/prepare.h"
#include "target/usage.h"
#include "target/watchdog.h"

/* Whose bytes a target holds. */
enum standing {
    STANDING_UNJUDGED,
    STANDING_FREE,      /* empty, as the product left it, or nothing but its data */
    STANDING_CONSENTED, /* it may be written and extended, but keeps its gaps */
    STANDING_FOREIGN,
};

/* Of the sizes that direct I/O must align, the worst aligned. */
struct finest {
    uint64_t bytes;
    const char *label; /* which size that is */
};

/* A file that -Z takes data from, and the size of the buffer. */
struct write_source {
    char *path; /* absolute */
    uint64_t bytes;
};

/* What one Target element, or all that name one target, ask of it. */
struct demands {
    bool writes; /* or trims */
    bool mapped;
    bool direct;
    bool remote;             /* -Sr */
    bool rebuilds;           /* Prepare is allocated or sparse */
    uint64_t file_bytes;     /* the largest FileSize */
    uint64_t written_bytes;  /* the largest that is to be written out */
    uint64_t reserved_bytes; /* the largest that takes space */
    struct finest finest_read, finest_write;
    bool scatters; /* writes at random or through the cache, and so not in order */
    bool no_cow;
};

/* One file or device, or one place where a file is yet to be, under all its names. */
struct item {
    char *key;
    char *path;               /* the first name; a target's, if it is one */
    struct identity identity; /* when last judged or changed by this batch */
    uint64_t place_dev;       /* for a missing file, the file system that it is to be made on */
    struct lasting_name lasting;
    char *problem; /* why it could not be examined, or NULL */

    char *input_path; /* if the batch reads it as a profile or a result */
    const char *input_noun;
    char *output_path;
    char *source_path; /* if -Z takes data from it */

    bool is_target;
    bool prepared_here; /* by this rank */
    bool shared;        /* with other ranks */
    bool consent;
    bool remove_after;
    struct demands demands;
    uint64_t timeout_ns;               /* the shortest IoTimeout; 0: none */
    size_t mapped_in, direct_write_in; /* the last span, from 1, that does so */
    size_t first_span;                 /* counted in calls of target_set_declare */
    bool first_span_sizes;             /* that span gives it a FileSize, or PrecreateFiles does */

    enum standing standing;
    char *finding;      /* what makes it foreign, as it follows "it" in a sentence */
    bool leased;        /* by another process, when the batch began */
    bool settled;       /* the batch has changed it */
    bool created;       /* by this batch */
    bool being_written; /* between target_set_open and target_set_close */
    uint64_t held_in;   /* the call of target_set_open that last claimed the device */
    bool reworked; /* for target_set_describe: its gaps will be filled, or it will be rebuilt */

    const char *preparation; /* what was done since the last run that used it, or NULL */
    uint64_t preparation_ns;
};

/* One text of a Path element. */
struct name {
    char *text;
    char *path;               /* NULL if it cannot be resolved */
    struct error *refusal;    /* why not */
    uint32_t sharer, sharers; /* as in struct target_file */
    struct item *item;

    /* For PrecreateFiles. */
    uint64_t least_bytes, most_bytes; /* of the sizes above 0 */
    bool some_unsized, some_zeros, some_data;
    enum prepare_mode first_prepare;
    bool first_no_cow;
};

struct target_set {
    enum precreate_mode precreate;
    uint32_t rank, rank_count;
    uint32_t host_rank, host_rank_count;
    char *host;
    char *overwrite_variable;
    struct name **consents;
    size_t consent_count;

    /* In order of first mention, and as tsearch trees by text and by key. */
    struct name **names;
    size_t name_count;
    void *name_tree;
    struct item **items;
    size_t item_count;
    void *item_tree;

    struct write_source *sources;
    size_t source_count;

    bool (*stop_requested)(void);
    struct error *stuck; /* why work on a target was given up; no more is tried */
    const struct span_spec *open_span;

    size_t spans_surveyed;
    uint64_t opens;
};

/* files.c */

/* watchdog_run, unless earlier work was given up. `progress` may be NULL. */
bool files_watched(struct target_set *files, bool (*work)(void *context, struct error *err),
                   void *context, const struct prepare_progress *progress, struct error *err);

struct demands files_demands_of(const struct target_spec *target);

/* NULL, with the error set, for a Path that did not pass target_set_guard. */
struct name *files_name_of(const struct target_set *files, const char *text, struct error *err);

/* The item that an existing file was surveyed as, or NULL. */
struct item *files_item_of(const struct target_set *files, const struct identity *identity);

/* The size at which PrecreateFiles creates it, or 0. */
uint64_t files_precreated_bytes(const struct target_set *files, const struct name *name);

/* target_set_guard.c */

/* target_set_check_room for one target. */
bool files_target_has_room(const struct target_set *files, const struct span_spec *span,
                           const struct target_spec *target, struct error *err);

/* files_judge.c */

/* Opens a regular file or block device, and nothing else. Gives -1 on failure. */
int files_open_checked(const char *path, int flags, struct identity *now, struct error *err);

/* Refuses unless the descriptor is the file or device that the item has been so far. */
bool files_confirm(const struct target_set *files, struct item *item, int fd, const char *path,
                   const struct identity *now, struct error *err);

/* files_open_checked, then files_confirm. */
int files_open_item(const struct target_set *files, struct item *item, const char *path, int flags,
                    struct identity *now, struct error *err);

/* For a path that names nothing: refuses unless that is how, and where, the batch found it. */
bool files_confirm_missing(const struct item *item, const char *path, struct error *err);

/* Notes that the batch itself has made the file what it is now. */
void files_settle(struct item *item, const char *path);

/* Refuses, unless there is consent, a file that another process holds a lease on. */
bool files_check_lease(const struct target_set *files, const struct item *item, const char *verb,
                       struct error *err);

/* Refuses what the open target cannot do. Gives the alignment of direct I/O, or 0. */
bool files_check_access(int fd, const char *path, const struct identity *now,
                        const struct demands *demands, uint32_t *align_bytes, struct error *err);

/* Sets the item's standing from what the path names now. Refuses if that is not the item. */
bool files_judge(const struct target_set *files, struct item *item, const char *path,
                 const struct identity *now, struct error *err);

/* As files_judge, and refuses unless it may be changed. `verb` is "write to" or the like. */
bool files_admit(const struct target_set *files, struct item *item, const char *path,
                 const struct identity *now, const char *verb, struct usage *usage,
                 struct error *err);

/* Whether preparation would touch the present bytes of a file, were they expendable. */
bool files_wants_rework(int fd, const struct item *item, const struct identity *now,
                        const struct demands *demands);

/* Whether the batch or an earlier one created the file. */
bool files_made_here(int fd, const struct item *item);

/* files_sample.c */

/* Looks at the target's signatures and data. Sets *finding, which the caller frees, if they are not
 * the product's. `written` says that the product is known to have written to the target. */
bool files_sample(const struct target_set *files, int fd, const char *path,
                  const struct identity *now, bool written, char **finding, struct error *err);
