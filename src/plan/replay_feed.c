#include "plan/replay_feed.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"

/* The ring lasts far longer than this at any rate that one thread can issue. */
#define REFILL_NS (4 * NS_PER_MS)
#define PATIENCE_NS (5 * NS_PER_S)

struct replay_feed {
    struct replay_workload *replay;
    struct script *script;
    const struct script_facts *facts;
    struct byte_range range;
    uint32_t load_percent;

    pthread_t thread;
    bool has_thread;
    _Atomic bool must_stop;
    struct error error; /* once the workload is broken */
};

/* Keeps the request's length and alignment. Only a trim can be longer than the range. */
static void fold(struct replay_request *request, uint64_t range_bytes, uint64_t align_bytes)
{
    if (request->offset + request->bytes <= range_bytes)
        return;

    uint64_t unit = max_u64(align_bytes, 4 * KIB);

    if (round_down(range_bytes, unit) < request->bytes)
        unit = align_bytes;
    range_bytes = round_down(range_bytes, unit);
    request->bytes = (uint32_t)min_u64(request->bytes, range_bytes);
    request->offset =
        min_u64(request->offset % range_bytes, round_down(range_bytes - request->bytes, unit));
}

/* Returns whether there is more to come. */
static bool fill(struct replay_feed *feed)
{
    struct replay_request request;

    for (uint64_t room = replay_room(feed->replay); room > 0 && !atomic_load(&feed->must_stop);) {
        enum script_next next = script_next(feed->script, &request, &feed->error);

        if (next == SCRIPT_ERROR)
            atomic_store(&feed->replay->is_broken, true);
        if (next == SCRIPT_ERROR || next == SCRIPT_END)
            return false;
        if (next == SCRIPT_AGAIN)
            continue;
        fold(&request, feed->range.end - feed->range.start, feed->facts->align_bytes);
        request.offset += feed->range.start;
        request.due_ns = multiply_divide(request.due_ns, 100, feed->load_percent);
        replay_put(feed->replay, &request);
        room--;
    }
    return !atomic_load(&feed->must_stop);
}

static void *keep_filled(void *argument)
{
    pthread_setname_np(pthread_self(), "diskspd-trace");
    do
        clock_sleep_until(clock_now_ns() + REFILL_NS);
    while (fill(argument));
    return NULL;
}

static bool start(struct replay_feed *feed, struct error *err)
{
    feed->script = script_open(feed->facts, err);
    if (!feed->script)
        return false;
    if (!fill(feed))
        return replay_feed_finish(feed, err);

    int failure = thread_start(&feed->thread, keep_filled, feed, 0, NULL);

    feed->has_thread = failure == 0;
    return feed->has_thread || error_system(err, failure, "cannot start the reader of the trace");
}

struct replay_feed *replay_feed_start(struct replay_workload *replay,
                                      const struct script_facts *facts, struct byte_range range,
                                      uint32_t load_percent, struct error *err)
{
    struct replay_feed *feed = memory_zeroed(1, sizeof *feed);

    feed->replay = replay;
    feed->facts = facts;
    feed->range = range;
    feed->load_percent = load_percent;
    if (start(feed, err))
        return feed;
    err->status = STATUS_FAILED;
    replay_feed_free(feed);
    return NULL;
}

static void stop(struct replay_feed *feed)
{
    struct timespec until = clock_timespec(clock_read_ns(CLOCK_REALTIME) + PATIENCE_NS);

    atomic_store(&feed->must_stop, true);
    if (feed->has_thread)
        feed->has_thread = pthread_timedjoin_np(feed->thread, NULL, &until) != 0;
}

bool replay_feed_finish(struct replay_feed *feed, struct error *err)
{
    stop(feed);
    if (feed->has_thread)
        return error_set(err, "reading the trace %s hangs", feed->facts->path);
    if (!script_is_unchanged(feed->script, err))
        return false;
    return !atomic_load(&feed->replay->is_broken) || error_set(err, "%s", feed->error.text);
}

bool replay_feed_is_stuck(const struct replay_feed *feed)
{
    return feed->has_thread;
}

void replay_feed_free(struct replay_feed *feed)
{
    if (!feed)
        return;
    atomic_store(&feed->must_stop, true);
    if (feed->has_thread)
        pthread_join(feed->thread, NULL);
    script_close(feed->script);
    free(feed);
}
