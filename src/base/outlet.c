#include "base/outlet.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"

/* Long enough that, with a reader who keeps up, the two standard streams stay in order. */
#define MOMENT_NS (50 * NS_PER_MS)
/* The thread outlasts the pause between two progress lines. */
#define LINGER_NS NS_PER_S
#define STREAM_BACKLOG_BYTES (256 * KIB)
#define STACK_BYTES (256 * KIB)

struct outlet {
    struct outlet *next;
    int fd;
    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    char *queue;
    size_t head, tail, capacity;
    uint64_t moved_ns; /* when the head last advanced, or the queue ceased to be empty */
    int error;
    bool has_thread;
    bool draining;
    bool is_impatient; /* the main thread's */
};

static struct outlet *outlets;
static _Atomic uint64_t hurried_ns;

void outlet_hurry(void)
{
    if (hurried_ns == 0)
        hurried_ns = clock_now_ns();
}

bool outlet_is_overdue(uint64_t moved_ns, uint64_t patience_ns)
{
    uint64_t since_ns = hurried_ns;

    return since_ns != 0 && clock_now_ns() >= max_u64(since_ns, moved_ns) + patience_ns;
}

static void drain_all(void)
{
    for (struct outlet *outlet = outlets; outlet; outlet = outlet->next)
        outlet_drain(outlet);
}

struct outlet *outlet_of(int fd)
{
    struct outlet *outlet = outlets;

    while (outlet && outlet->fd != fd)
        outlet = outlet->next;
    if (outlet)
        return outlet;
    if (!outlets)
        atexit(drain_all);
    outlet = memory_zeroed(1, sizeof *outlet);
    outlet->next = outlets;
    outlet->fd = fd;
    pthread_mutex_init(&outlet->lock, NULL);
    pthread_cond_init(&outlet->changed, NULL);
    outlets = outlet;
    return outlet;
}

/* False once the time has come. */
static bool await_change(struct outlet *outlet, uint64_t until_ns)
{
    struct timespec until = clock_timespec(until_ns);

    return pthread_cond_clockwait(&outlet->changed, &outlet->lock, CLOCK_MONOTONIC, &until) == 0;
}

static size_t backlog(const struct outlet *outlet)
{
    return outlet->error ? 0 : outlet->tail - outlet->head;
}

/* In small chunks, so that a slow reader can be told from one that has stalled. */
static void write_chunk(struct outlet *outlet)
{
    char chunk[PIPE_BUF];
    size_t count = min_u64(backlog(outlet), sizeof chunk);
    ssize_t written;

    memcpy(chunk, outlet->queue + outlet->head, count);
    pthread_mutex_unlock(&outlet->lock);
    /* Whoever shares the descriptor may have made it non-blocking. */
    while ((written = write(outlet->fd, chunk, count)) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){ .fd = outlet->fd, .events = POLLOUT }, 1, -1);

    int error = written < 0 ? errno : written == 0 ? ENOSPC : 0;

    pthread_mutex_lock(&outlet->lock);
    if (error)
        outlet->error = error;
    else
        outlet->head += (size_t)written;
    outlet->moved_ns = clock_now_ns();
    pthread_cond_broadcast(&outlet->changed);
}

static void *write_queue(void *context)
{
    struct outlet *outlet = context;

    pthread_mutex_lock(&outlet->lock);
    do {
        while (backlog(outlet) > 0)
            write_chunk(outlet);
    } while (!outlet->draining &&
             (await_change(outlet, clock_now_ns() + LINGER_NS) || backlog(outlet) > 0));
    outlet->has_thread = false;
    pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    return NULL;
}

static bool start_thread(struct outlet *outlet)
{
    pthread_t thread;

    if (thread_start(&thread, write_queue, outlet, STACK_BYTES, NULL) != 0)
        return false;
    pthread_detach(thread);
    return true;
}

static void enqueue(struct outlet *outlet, const char *bytes, size_t count)
{
    size_t held = backlog(outlet);

    if (outlet->error || count == 0)
        return;
    if (held == 0)
        outlet->moved_ns = clock_now_ns();
    if (outlet->tail + count > outlet->capacity) {
        outlet->capacity = max_u64(outlet->capacity, 2 * (held + count));
        outlet->queue = memory_resize(outlet->queue, outlet->capacity, 1);
        memmove(outlet->queue, outlet->queue + outlet->head, held);
        outlet->head = 0;
        outlet->tail = held;
    }
    memcpy(outlet->queue + outlet->tail, bytes, count);
    outlet->tail += count;
    pthread_cond_broadcast(&outlet->changed);
    outlet->has_thread = outlet->has_thread || start_thread(outlet);
    /* The message may well be that no more threads can be had. */
    while (!outlet->has_thread && backlog(outlet) > 0)
        write_chunk(outlet);
}

void outlet_put(struct outlet *outlet, const char *bytes, size_t count)
{
    pthread_mutex_lock(&outlet->lock);

    uint64_t until_ns = backlog(outlet) == 0 ? clock_now_ns() + MOMENT_NS : 0;

    enqueue(outlet, bytes, count);
    while (backlog(outlet) > 0 && clock_now_ns() < until_ns)
        await_change(outlet, until_ns);
    pthread_mutex_unlock(&outlet->lock);
}

size_t outlet_backlog(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);

    size_t count = backlog(outlet);

    pthread_mutex_unlock(&outlet->lock);
    return count;
}

void outlet_lose_patience(struct outlet *outlet)
{
    outlet->is_impatient = true;
}

static void await_reader(struct outlet *outlet, size_t most_bytes)
{
    while (backlog(outlet) > most_bytes) {
        if (outlet_is_overdue(outlet->moved_ns, OUTLET_PATIENCE_NS) ||
            (outlet->is_impatient && clock_now_ns() >= outlet->moved_ns + OUTLET_PATIENCE_NS))
            outlet->error = OUTLET_STALLED;
        else
            await_change(outlet, clock_now_ns() + MOMENT_NS);
    }
}

int outlet_drain(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    await_reader(outlet, 0);
    outlet->draining = true;
    pthread_cond_broadcast(&outlet->changed);
    while (outlet->has_thread && outlet->error != OUTLET_STALLED)
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    outlet->draining = false;

    int error = outlet->error;

    pthread_mutex_unlock(&outlet->lock);
    return error;
}

static ssize_t write_stream(void *context, const char *bytes, size_t count)
{
    struct outlet *outlet = context;

    pthread_mutex_lock(&outlet->lock);
    for (size_t done = 0; done < count && !outlet->error; done += STREAM_BACKLOG_BYTES) {
        await_reader(outlet, STREAM_BACKLOG_BYTES);
        enqueue(outlet, bytes + done, min_u64(count - done, STREAM_BACKLOG_BYTES));
    }

    int error = outlet->error;

    pthread_mutex_unlock(&outlet->lock);
    errno = error;
    return error ? 0 : (ssize_t)count;
}

static int close_stream(void *context)
{
    errno = outlet_drain(context);
    return errno ? -1 : 0;
}

FILE *outlet_stream(struct outlet *outlet)
{
    FILE *stream = fopencookie(
        outlet, "w", (cookie_io_functions_t){ .write = write_stream, .close = close_stream });

    if (!stream)
        memory_exhausted();
    return stream;
}
