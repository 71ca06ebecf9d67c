/* Messages between rank 0 and each other rank; the only module that calls MPI. One state for the
 * process, used from the main thread.
 *
 * Waiting sleeps between polls, since MPI's blocking calls spin on a core. No collective is used,
 * since one lost rank would hold up all the others in it for ever. A thread of the link's own
 * passes a stop on to every rank, whatever the main thread is doing, and turns a rank's silence
 * into one. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum { LINK_WORDS = 4 };

struct message {
    int kind;
    uint64_t words[LINK_WORDS];
    const char *text; /* may be NULL when sent; when received it never is */
};

bool link_open(int *argc, char ***argv, struct error *err);
uint32_t link_rank(void);
uint32_t link_rank_count(void);

/* Both give false once the peer is lost, and wait for as long as it is not. The text of a
 * received message is the link's, and lasts until the next is received. */
bool link_send(uint32_t peer, const struct message *message);
bool link_receive(uint32_t peer, struct message *message);

/* What those two call about ten times a second while they wait; or NULL. It may use the posts. */
void link_while_waiting(void (*attend)(void *context), void *context);

/* Posts go from any other rank to rank 0, in order, apart from the messages above. The link's
 * thread carries them, so neither end ever waits for the other. */

/* Whether rank 0 is so far behind with this rank's posts that no more should be made. */
bool link_is_congested(void);
void link_post(const struct message *message);

/* False if none has come. The text is the link's, and lasts until the next call. */
bool link_take_post(uint32_t *peer, struct message *message);

/* Rank 0 asks all the others for a post. Every rank can tell how often it has so far. */
void link_ask_all(void);
uint64_t link_times_asked(void);

/* Waits until no post is on its way, since MPI cannot be left before. */
void link_settle_posts(void);

/* Has stop_request() called on every other rank. */
void link_stop_all(void);

/* Whether no send or receive has failed. */
bool link_is_whole(void);

/* Ends the watch over the other ranks, before they are told to leave. */
void link_unwatch(void);

/* MPI can only be left by all ranks together, so without `together` the process just goes. */
void link_close(bool together);
