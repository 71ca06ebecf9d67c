/* What the engine asks of a kind of workload: the next request, and what its completion means. The
 * engine keeps the slots, the time, the pacing, the meters and the policy on errors, so a kind
 * reads no clock and counts nothing.
 *
 * A workload is one target's, and all its threads share it. Each of them opens a lane, which is
 * its own state on that target. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backend/backend.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/operation.h"
#include "workload/payload.h"

/* A kind numbers its operations as it likes. A number that a workload never uses has no name. */
struct workload_op {
    struct op_desc desc;
    bool is_alias;     /* it is never timed itself, but has the figures of another: */
    uint32_t alias_of; /* a write that needs no flush is its own commit */
};

struct journal_tap; /* workload/journal_feed.h */

/* What the engine does to the file's cache, besides the requests: see engine/upkeep.h. */
struct upkeep {
    struct byte_range range;
    bool evicts_each_pass, flushes_each_pass, flushes_at_end;
};

/* The first member of each kind's own description. Read-only while an engine uses it. */
struct workload {
    const struct workload_kind *kind;
    const struct workload_op *ops;
    uint32_t op_count;

    uint64_t range_bytes;   /* how much of the target it can touch */
    uint64_t pass_bytes;    /* it has made a pass over that once it has moved this much */
    uint64_t request_bytes; /* the most that one request moves */
    struct content content; /* what its writes carry */
    bool finite;            /* it ends by itself */
    bool rotates_slots;     /* its slots have state of their own, so all must get their turn */
    bool keeps_time;        /* it says when its work falls due: see `next` */
    struct upkeep upkeep;
    const struct journal_tap *journal; /* or NULL; may be set until the engine starts */
};

/* Whether it has an operation with any of these traits. */
static inline bool workload_has(const struct workload *workload, unsigned traits)
{
    for (uint32_t i = 0; i < workload->op_count; i++)
        if (workload->ops[i].desc.traits & traits)
            return true;
    return false;
}

#define NO_CHAIN UINT32_MAX

/* In place of an operation, for what a scenario does besides its requests to the storage. Its time
 * is not the scenario's. Only for a back end that performs requests, on a thread of its own. */
#define UNTIMED (UINT32_MAX - 1) /* a request that is not measured */
#define PAUSE UINT32_MAX         /* no request: the thread sleeps, unless the load has stopped */

/* What one slot is doing. A piece of work is one request, or a chain of them in the same slot.
 * Pacing applies to the whole piece. */
struct work {
    struct io_request request; /* the engine sets its file and slot */
    uint32_t op;               /* the operation that times this request */
    uint32_t chain_op;         /* and the one that times its whole chain; NO_CHAIN at first */
    uint64_t chain_bytes;
    uint64_t pause_ns;
    uint64_t elapsed_ns; /* for a workload that keeps time: since its load began */
    bool is_unpaced;     /* false at first. It uses up nothing of a rate or a throttle */
    bool owes_flush;  /* the lane's next work is a flush, which must not wait for its next turn */
    bool starts_pass; /* other than the first, and there is upkeep to be done before it */
    char *buffer;     /* the slot's own, if the workload reads or writes fresh data */
    char *noise;      /* another, which no read touches, if it writes scrambled data */
    uint64_t own[2];  /* for the kind; 0 at first, and kept from one piece of work to the next */
};

struct completion {
    int32_t result; /* as in struct io_completion */
    uint64_t now_ns;

    /* What the piece of work has taken so far, from its first submission and from its due time. If
     * the chain goes on, it does so from these, and the kind may change them. */
    uint64_t service_ns;
    uint64_t response_ns;

    uint64_t verified_bytes; /* 0, for the kind to raise */
    struct error *error;     /* for the kind to fill, unless all went well */
};

enum next {
    NEXT_READY,
    NEXT_LATER, /* ask again at *when_ns */
    NEXT_END,
};

enum step {
    STEP_FINISHED,
    STEP_FOLLOW_UP,  /* the work now holds the chain's next request */
    STEP_STARVED,    /* this request went well, but the chain found nothing to go on with */
    STEP_FAILED,     /* the storage refused; the target's policy says whether the run goes on */
    STEP_WRONG_DATA, /* it returned something else than was written, which always ends the run */
};

struct lane_setup {
    const char *path; /* for messages */
    uint32_t thread;  /* the number among the target's threads */
    uint64_t seed;
    uint64_t data_seed;
    char *fixed_data; /* holds what every write carries, if that never changes; else NULL */
    void *previous;   /* the lane before this one, if they take turns in one queue; else NULL */
};

struct block_lane; /* workload/block/block.h */

struct workload_kind {
    /* On the worker, before the start and after the end. Only these may allocate. */
    void *(*open)(const struct workload *workload, const struct lane_setup *setup);
    void (*close)(void *lane);

    /* A workload that keeps time counts *when_ns from the start of its load, and with NEXT_READY
     * gives the work's due time there. TIME_NEVER has it asked again after its next completion. */
    enum next (*next)(void *lane, struct work *work, uint64_t *when_ns);
    enum step (*done)(void *lane, struct work *work, struct completion *completion);

    /* May be NULL. After a piece of work that a failure or a stop may have cut short:
     * gives one more request that lets go of what that held, or false. Its result is ignored. */
    bool (*tidy)(void *lane, struct work *work);

    /* For a finite workload, from any thread: how many pieces of work have yet to be handed out,
     * which is 0 only after the last, and what share of the whole that is. */
    uint64_t (*left)(const struct workload *workload);
    double (*share_left)(const struct workload *workload);

    /* Only a kind that is never paced may lack this. After a run with Rate or Users: passes over
     * `count` pieces of work that fell due and were never issued, and adds to `by_op` how many of
     * each operation they would have made. */
    void (*skip)(void *lane, uint64_t count, uint64_t *by_op);

    /* The same for a workload that keeps time, and sets the pace: passes over the next work that
     * fell due before `before_ns`. Returns how many pieces that was, or 0 if there are no more. */
    uint64_t (*skip_due)(void *lane, uint64_t before_ns, uint32_t *op, uint64_t *due_ns);

    /* The one shortcut; may be NULL. A lane that is nothing but plain block I/O runs inside the
     * engine's loop, with no call through this table. Returns NULL for any other. */
    struct block_lane *(*plain)(void *lane);
};
