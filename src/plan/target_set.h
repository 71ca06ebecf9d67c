/* The targets of a whole batch: it finds what their paths name, puts them to the guard
 * (guard/guard.h) or, for file targets, to plan/admission.h, and prepares and opens them for each
 * run. The set owns every path and descriptor that it gives out. Main thread only. No call waits
 * for a hung target beyond its IoTimeout or a request to stop.
 *
 * The calls come in this order, each beginning with target_set_:
 *
 *   first     new, protect..., declare..., guard, precreate
 *   each run  prepare, (on many hosts a barrier,) open, close
 *   last      remove_trees, finish */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "plan/target_file.h"
#include "profile/profile.h"
#include "target/identity.h"
#include "target/watchdog.h"

struct guard_return; /* guard/guard.h */

/* Copied by target_set_new. All zeros is a single host without consent. */
struct target_set_policy {
    const char *const *overwrite; /* the paths given with --overwrite */
    size_t overwrite_count;
    const char *overwrite_variable; /* the value of DISKSPD_OVERWRITE, or NULL */
    enum precreate_mode precreate;
    uint32_t rank;
    uint32_t rank_count;
    uint32_t host_rank; /* the same two among the ranks on this machine */
    uint32_t host_rank_count;
    /* The ranks whose files this one prepares in a tree that all share. */
    const uint32_t *served;
    size_t served_count;
    bool resumes;                 /* --resume: what a killed batch left in a tree is wanted */
    bool quiet;                   /* picked sizes are not told */
    bool drop_caches;             /* --drop-caches */
    const char *host;             /* for {host}; NULL: this machine's name */
    bool (*stop_requested)(void); /* asked while a target keeps a call waiting; may be NULL */
};

/* What else the batch does with a path. */
enum file_role {
    ROLE_PROFILE,
    ROLE_BASELINE,
    ROLE_REPORT_INPUT,
    ROLE_STYLESHEET,
    ROLE_OUTPUT,
    ROLE_LIVE,
    ROLE_LOG,
    ROLE_JOURNAL
};

/* Called about ten times a second while a file or a tree is worked on. Returning false interrupts
 * the work, which then fails with the status STATUS_SIGNAL. The function may be NULL. */
struct prepare_progress {
    bool (*report)(void *context, const struct work_progress *work);
    void *context;
    /* Between the steps of preparing a tree on many hosts: waits for the other ranks, and replaces
     * `sum` by the sum of all. False if any is not ready. NULL on a single host. */
    bool (*barrier)(void *context, bool ready, uint64_t *sum);
};

struct target_set *target_set_new(const struct target_set_policy *policy);

/* Keeps a path from being a target, and from being replaced by an output. */
void target_set_protect(struct target_set *set, const char *path, enum file_role role);

/* Notes what one time span or experiment point needs, in the order of the profile. Keeps no
 * pointer into the span. The source files of -Z are protected from here. */
void target_set_declare(struct target_set *set, const struct span_spec *span);

/* Applies every guard to all that was declared and protected, and changes nothing. Also refuses an
 * output that would replace a target or an input, so call it for --report too. */
bool target_set_guard(struct target_set *set, struct error *err);

/* After target_set_guard: refuses a span whose blocks will have no room in its targets. */
bool target_set_check_room(const struct target_set *set, const struct span_spec *span,
                           struct error *err);

/* After target_set_guard: the identity, as in struct target_file, of what the text of a Path names.
 * For a missing file it has only the VOLUME on which the file would be made. Lasts until
 * target_set_finish. */
const char *target_set_identity(const struct target_set *set, const char *text);

/* The file of a block target whose Path is a directory, as a resumed batch finds it. */
struct resumed_file {
    const char *path; /* lasts until target_set_finish */
    struct lasting_name identity;
    bool is_missing; /* or will be made anew */
    bool is_kept;    /* at the end of the batch */
};

/* After target_set_guard. Where a size was picked, the file gets that of the finished runs instead,
 * unless that is 0. False if the batch has no such file. */
bool target_set_resume_file(struct target_set *set, const char *text, const char *target_name,
                            uint64_t size_bytes, struct resumed_file *out);

/* After target_set_guard: a line for each target, saying what would be created or changed. */
void target_set_describe(const struct target_set *set, FILE *out);

/* Makes and locks the trees, clears what earlier batches left in the way there, and creates the
 * files that PrecreateFiles selects. */
bool target_set_precreate(struct target_set *set, const struct prepare_progress *progress,
                          struct error *err);

/* Creates, extends, fills or rebuilds the span's files. Every rank calls it; a file that the ranks
 * share is left to the first of them, and the files of a tree are divided. */
bool target_set_prepare(struct target_set *set, const struct span_spec *span,
                        const struct prepare_progress *progress, struct error *err);

/* Fills out[0 .. span->target_count - 1], each with a descriptor of its own that has the access
 * mode, cache flags and hints of its element. Checks the alignment of direct I/O. A device that is
 * changed is held exclusively until target_set_close. Refuses a target that is no longer the one
 * that the batch began with. On failure nothing stays open. */
bool target_set_open(struct target_set *set, const struct span_spec *span, struct target_file *out,
                     struct error *err);
void target_set_close(struct target_set *set, struct target_file *opened, size_t count);

/* Another descriptor for an open target, with the same flags and hints but a file position and
 * read-ahead of its own; -1 if none can be had. The caller closes it. */
int target_file_reopen(const struct target_file *file, const struct target_spec *target);

/* As guard_open_again, for a block target. The one call that is for another thread, and that waits
 * for as long as the storage makes it. */
int target_file_open_again(const struct target_file *file, const struct target_spec *target,
                           const struct guard_return *was, struct identity *now, struct error *err);

/* The share of a range, 0 to 1, that lies on holes or unwritten extents; below 0 if unknown. */
double target_file_unwritten_share(const struct target_file *file, uint64_t start, uint64_t bytes);

/* Removes the trees that RemoveAfter names. A batch that has been stopped still tidies up, but
 * a stop that comes only now ends the removal. */
void target_set_remove_trees(struct target_set *set, const struct prepare_progress *progress);

/* Deletes the files that this batch created and RemoveAfter names, and frees. Accepts NULL. */
void target_set_finish(struct target_set *set);
