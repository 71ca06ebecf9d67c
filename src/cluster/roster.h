/* The leader's view of the ranks: where they are, and its exchanges with all of them. A roster owns
 * the hosts' names. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "cluster/link.h"

#define ROSTER_SILENCE "it no longer answers: it was killed, or its host is cut off"

struct roster_entry {
    char *host;
    bool answered; /* has ended the run in hand, so it will come to no more barriers */
};

struct roster {
    struct roster_entry *ranks; /* the leader is the first */
    uint32_t count;
    uint32_t on_own_host;
};

/* Learns each follower's host and tells it its place. The roster is usable even after a failure. */
bool roster_open(struct roster *roster, struct error *err);
void roster_free(struct roster *roster);

void roster_tell_all(const struct roster *roster, const struct message *message);

/* As link_receive, and prints the warnings that come first. */
bool roster_hear(const struct roster *roster, uint32_t rank, struct message *message);

/* Puts the rank and its host before the error's text. */
void roster_blame(const struct roster *roster, uint32_t rank, struct error *err);

/* The barrier of struct run_hooks, with a roster as its context. */
bool roster_barrier(void *roster, bool ready, uint64_t *sum);

/* Waits until every follower has ended the run, turning away those that wait at a barrier. */
void roster_await_run(struct roster *roster);
