#include "host/timed_call.h"

#include <limits.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"

#define LIMIT_NS NS_PER_S
#define STACK_BYTES (256 * KIB)
/* Keeps a thousand targets on one stalled mount from costing a thousand seconds. */
enum { MOST_STUCK = 3 };

struct call {
    void (*ask)(void *data);
    /* Each of the two threads sets this when it is done with the call; the second frees it. */
    atomic_bool one_left;
    alignas(max_align_t) char data[];
};

static atomic_int stuck_count;

static void *serve(void *argument)
{
    struct call *call = argument;

    call->ask(call->data);
    if (atomic_exchange(&call->one_left, true)) {
        stuck_count--;
        free(call);
    }
    return NULL;
}

bool timed_call(void (*ask)(void *data), void *data, size_t bytes)
{
    if (stuck_count >= MOST_STUCK)
        return false;

    struct call *call = memory_zeroed(1, sizeof *call + bytes);
    pthread_t thread;

    call->ask = ask;
    memcpy(call->data, data, bytes);
    if (thread_start(&thread, serve, call, STACK_BYTES, NULL) != 0) {
        free(call);
        return false;
    }

    struct timespec limit = clock_timespec(clock_read_ns(CLOCK_REALTIME) + LIMIT_NS);
    if (pthread_timedjoin_np(thread, NULL, &limit) != 0) {
        if (!atomic_exchange(&call->one_left, true)) {
            stuck_count++;
            pthread_detach(thread);
            return false;
        }
        pthread_join(thread, NULL); /* it answered at the last moment */
    }
    memcpy(data, call->data, bytes);
    free(call);
    return true;
}

struct lookup {
    char path[PATH_MAX];
    bool exists;
};

static void look_up(void *data)
{
    struct lookup *lookup = data;

    lookup->exists = access(lookup->path, F_OK) == 0;
}

bool timed_exists(const char *format, ...)
{
    struct lookup lookup = { .exists = true };
    va_list args;

    va_start(args, format);
    int length = vsnprintf(lookup.path, sizeof lookup.path, format, args);
    va_end(args);
    if (length >= (int)sizeof lookup.path)
        return false;
    timed_call(look_up, &lookup, sizeof lookup);
    return lookup.exists;
}
