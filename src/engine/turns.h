/* Which lane of a shared queue gets the next request. Knows lanes only by their numbers, and
 * belongs to one worker. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/rng.h"

struct turn_order {
    uint32_t length; /* the requests in one turn; 0: the lanes do not take turns */
    bool random;
    /* Above 0, the lanes go in rounds: so many take turns at once, and each gives its place to the
     * next when it has made a pass. */
    uint32_t at_once;
};

struct turns {
    struct turn_order order;
    uint32_t lane_count;
    bool *ended;       /* by lane */
    uint32_t *active;  /* the lanes that take turns now */
    uint32_t count;    /* of those */
    uint32_t place;    /* among them, of the one whose turn it is */
    uint32_t left;     /* requests of that turn */
    uint32_t admitted; /* the lanes below this have had their place in the round */
    struct rng rng;
};

#define NO_LANE UINT32_MAX

/* Only this allocates. */
void turns_init(struct turns *turns, struct turn_order order, uint32_t lane_count, uint64_t seed);
void turns_free(struct turns *turns);

/* The lane whose turn it is, or NO_LANE once all have ended. */
uint32_t turns_lane(struct turns *turns);

/* That lane has issued a request, which may have been the last of a pass. */
void turns_take(struct turns *turns, bool ends_pass);

/* That lane has nothing more to issue. */
void turns_end(struct turns *turns);
