/* Decides whether a file or device may be changed; docs/safety.md states the rules for users.
 *
 * A target may be changed if nothing else uses it (guard/usage.h) and it is either free or the user
 * has consented. It is free if nobody has locked it, and it is empty, as diskspd left it
 * (target/mark.h), or holds only diskspd's data (guard/content.h). The rules are applied twice,
 * since hours may lie between: to every target by guard_check, and again to each descriptor that is
 * about to be written.
 *
 * A guard serves one batch and owns every struct guarded. One thread at a time. Any call that takes
 * a path or a descriptor can hang with its disk, so make it under target/watchdog.h. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "guard/request.h"
#include "guard/usage.h"
#include "target/identity.h"

struct guard;

/* One file or device, or one place where a file is yet to be, under all its names. */
struct guarded;

struct guard_policy {
    bool consent_to_files; /* to every regular file, as if each were given to guard_consent */
    bool many_ranks;       /* then another rank on this host may hold a device for all of them */
};

struct guard *guard_new(struct guard_policy policy);

/* Deletes each file that diskspd created and the batch asked to remove, unless it has come to hold
 * someone else's data, and frees. Main thread only: it runs a watchdog of its own. */
void guard_finish(struct guard *guard, bool (*stop_requested)(void));

/* ---- Before the batch ---- */

/* What the path names. All names of one file give the same answer. */
struct guarded *guard_find(struct guard *guard, const char *path);

/* A file that is to be made in diskspd's own tree in `directory`. The caller answers for its room,
 * for its removal, and that the path holds nothing or a file of diskspd's whenever it is used. So
 * what is there before the batch is not looked at, and its content is never asked about. */
struct guarded *guard_find_in_tree(struct guard *guard, const char *path, const char *directory);

/* Makes it a target, or adds to what is asked of it. The source is protected from here on. */
void guard_declare(struct guarded *target, const struct guard_request *request);

/* The most space that the declared files can take, on any file systems. */
uint64_t guard_file_bytes(const struct guard *guard);

/* Sets space aside on a file system, for something that is not a target of the guard's. */
void guard_reserve(struct guard *guard, uint64_t dev, uint64_t bytes);

/* The user allows its data to be lost. */
void guard_consent(struct guarded *target);
bool guard_has_consent(const struct guarded *target);

/* Keeps an input from being a target and from being replaced by an output. Messages call it by the
 * static `noun` and then `name`: "the profile" "a.xml". */
void guard_protect_input(struct guarded *input, const char *noun, const char *name);

/* Keeps an output from replacing a target, an input or a device. The option is static. */
void guard_protect_output(struct guarded *output, const char *option, const char *name);

/* The same for a log or the journal, which no other output may be either. The noun is static. */
void guard_protect_log(struct guarded *log, const char *noun, const char *name);

/* Applies every rule to all that was declared and protected, and changes nothing. Also refuses a
 * target that cannot meet its demands, so that no long fill is followed by a refusal. */
bool guard_check(struct guard *guard, struct error *err);

/* After guard_check: a line for each target outside a tree, saying what would be created or
 * changed. */
void guard_describe(const struct guard *guard, FILE *out);

/* The pointers last until guard_finish, and show the latest state. */
struct guard_facts {
    size_t number;                       /* from 0, in the order found */
    const struct guard_request *request; /* all of them merged; its path is NULL for no target */
    const struct identity *identity;     /* when last examined or changed */
    const char *lasting_name;            /* empty before guard_check */
};

struct guard_facts guard_facts(const struct guarded *target);

/* ---- During the batch ---- */

/* What is remembered while the targets of one run are prepared, or opened. Start each time from all
 * zeros, so that the machine's mounts and loop devices are read afresh. */
struct guard_round {
    struct usage usage;
    uint64_t *held; /* the numbers of the devices that were opened exclusively */
    size_t held_count;
};

void guard_round_free(struct guard_round *round);

/* Opens a target for a run. Refuses one that is no longer what the batch began with, that cannot
 * meet the demands or, if the flags allow writing, that may not be changed. The first descriptor
 * that writes a device holds it exclusively. Gives -1 on failure. `align_bytes` is that of direct
 * I/O, or 0. */
int guard_open_for_run(struct guarded *target, struct guard_round *round,
                       const struct guard_request *request, int flags, struct identity *now,
                       uint32_t *align_bytes, struct error *err);

/* What is known of a target that a run had open, and has lost. */
struct guard_return {
    uint64_t handle;     /* of a file, by identity_handle */
    uint64_t size_bytes; /* at the start of the run */
    bool is_held;        /* another descriptor of the run has the device exclusively by now */
};

/* Opens it again within the run. Its device's number may have changed, so the path must lead to
 * what is provably the same storage; and whoever had it meanwhile may have put data there, so a
 * writer is admitted afresh. Never creates or truncates. Gives -1 on failure, with an `errnum` of 0
 * if something is there and is refused. */
int guard_open_again(struct guarded *target, const struct guard_request *request, int flags,
                     const struct guard_return *was, struct identity *now, struct error *err);

/* Closes that descriptor, and notes that what the run wrote is diskspd's. `opened_size_bytes` is,
 * for a file that grows, the most that the run can have made of it. `left_modify_ns` is the
 * file's time when the run's writers left it, or 0 if they kept at it to the end. */
void guard_close(struct guarded *target, const struct guard_request *request, int fd,
                 uint64_t opened_size_bytes, uint64_t left_modify_ns);

/* The rest is for preparing a file. */

/* Refuses only a target that is no longer what the batch began with, so write nothing before
 * guard_begin_preparing. Gives -1 on failure. */
int guard_open(struct guarded *target, const char *path, int flags, struct identity *now,
               struct error *err);

/* For a path that names nothing: refuses unless that is how, and where, the batch found it. */
bool guard_confirm_missing(const struct guarded *target, const char *path, struct error *err);

/* Then creates it. Gives -1 on failure, with errno EEXIST if someone else was first. */
int guard_create(struct guarded *target, const char *path, struct error *err);

/* Whether the request calls for work on the file's present bytes (filling its gaps, or rebuilding
 * it), and the file is free, so that this work may be done. */
bool guard_may_rework(struct guarded *target, const struct guard_request *request, int fd,
                      const struct identity *now, bool *may, struct error *err);

/* How far preparation may go. Each includes those before it. */
enum guard_permit {
    PERMIT_NOTHING,   /* refused, with the error set */
    PERMIT_EXTENDING, /* by consent: its bytes and gaps stay as they are */
    PERMIT_FILLING,   /* it is free, so its gaps may be filled */
    PERMIT_EMPTYING,  /* it is free, and diskspd created it */
};

/* `is_new` is true only for the descriptor that guard_create gave. */
enum guard_permit guard_begin_preparing(struct guarded *target, struct guard_round *round, int fd,
                                        const char *path, const struct identity *now, bool is_new,
                                        struct error *err);

/* Call after prepare_file has closed the descriptor, with its result. */
void guard_end_preparing(struct guarded *target, const char *path, bool is_new, bool done);
