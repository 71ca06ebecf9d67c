/* Keeps the ring of one replay filled, from a thread of its own. Main thread only. */
#pragma once
#include "profile/script.h"

struct replay_feed;

/* Fills the ring before it returns, so that a run does not begin by waiting. Requests go to `range`
 * of the target, folded if need be, and their times are scaled by the Load. Borrows the facts and
 * the workload. NULL on failure. */
struct replay_feed *replay_feed_start(struct replay_workload *replay,
                                      const struct script_facts *facts, struct byte_range range,
                                      uint32_t load_percent, struct error *err);

/* Stops the thread, and says whether what it gave was the trace as it was scanned. If the thread
 * hangs, that is an error, and the feed and its workload must stay for good. */
bool replay_feed_finish(struct replay_feed *feed, struct error *err);
bool replay_feed_is_stuck(const struct replay_feed *feed);

/* Accepts NULL. */
void replay_feed_free(struct replay_feed *feed);
