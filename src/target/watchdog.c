#include "target/watchdog.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/thread.h"
#include "base/units.h"

#define TICK_NS (100 * NS_PER_MS)
#define STOP_GRACE_NS (2 * NS_PER_S)
/* IoTimeout is chosen with single requests in mind, and allocating a file takes many. */
#define LEAST_TIMEOUT_NS NS_PER_S
#define STACK_BYTES (512 * KIB)
#define HALT_SIGNAL (SIGRTMIN + 3)

struct message {
    struct notice_draft draft;
    bool warns;
};

struct helper {
    struct task *task;
    void (*part)(void *context);
    void *context;
    pthread_t thread;
    bool returned;
};

struct task {
    bool (*work)(void *context, struct error *err);
    void *context;
    struct error err;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t finished;
    bool done, ok, stop;
    /* Counted in ticks, so that time spent suspended is not held against a disk. */
    uint64_t idle_ns;
    const char *path;
    uint64_t timeout_ns;
    bool has_progress;
    struct work_progress progress;
    struct helper *helpers; /* of watchdog_spread */
    unsigned helper_count;
    struct message *messages;
    size_t message_count;
};

static _Thread_local struct task *current;
static bool gave_up;

bool watchdog_gave_up(void)
{
    return gave_up;
}

void watchdog_attend(const char *path, uint64_t timeout_ns)
{
    if (!current)
        return;
    pthread_mutex_lock(&current->lock);
    current->path = path;
    current->timeout_ns = timeout_ns ? max_u64(timeout_ns, LEAST_TIMEOUT_NS) : 0;
    current->idle_ns = 0;
    current->has_progress = false;
    pthread_mutex_unlock(&current->lock);
}

bool watchdog_beat(void)
{
    if (!current)
        return true;
    pthread_mutex_lock(&current->lock);
    current->idle_ns = 0;

    bool goes_on = !current->stop;
    pthread_mutex_unlock(&current->lock);
    return goes_on;
}

bool watchdog_progress(const struct work_progress *progress)
{
    if (!current)
        return true;
    pthread_mutex_lock(&current->lock);
    current->path = progress->path;
    current->has_progress = true;
    current->progress = *progress;
    pthread_mutex_unlock(&current->lock);
    return watchdog_beat();
}

bool watchdog_report(void *context, const char *path, uint64_t done_bytes, uint64_t total_bytes)
{
    (void)context;
    return watchdog_progress(
        &(struct work_progress){ path, .done_bytes = done_bytes, .total_bytes = total_bytes });
}

static void *run_helper(void *context)
{
    struct helper *helper = context;

    current = helper->task;
    helper->part(helper->context);
    pthread_mutex_lock(&helper->task->lock);
    helper->returned = true;
    pthread_mutex_unlock(&helper->task->lock);
    return NULL;
}

void watchdog_spread(void (*part)(void *context), void *context, unsigned threads)
{
    struct helper helpers[WATCHDOG_MOST_THREADS - 1];
    struct task *task = current;
    unsigned count = 0;

    if (!task) {
        part(context);
        return;
    }
    pthread_mutex_lock(&task->lock);
    for (; count + 1 < threads && count < COUNT_OF(helpers); count++) {
        helpers[count] = (struct helper){ task, part, context, .returned = false };
        if (watchdog_start_thread(&helpers[count].thread, run_helper, &helpers[count]) != 0)
            break;
    }
    task->helpers = helpers;
    task->helper_count = count;
    pthread_mutex_unlock(&task->lock);

    part(context);
    for (unsigned i = 0; i < count; i++)
        pthread_join(helpers[i].thread, NULL);
    pthread_mutex_lock(&task->lock);
    task->helpers = NULL;
    task->helper_count = 0;
    pthread_mutex_unlock(&task->lock);
}

static void print(struct message message)
{
    if (message.warns) {
        notice_warning_drafted(message.draft);
        return;
    }
    notice_info("%s", message.draft.text);
    free(message.draft.text);
}

static void post(struct message message)
{
    if (!current) {
        print(message);
        return;
    }
    pthread_mutex_lock(&current->lock);
    *ARRAY_APPEND(current->messages, current->message_count) = message;
    pthread_mutex_unlock(&current->lock);
}

void watchdog_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    post((struct message){ notice_draft(format, args), true });
    va_end(args);
}

void watchdog_info(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    post((struct message){ notice_draft(format, args), false });
    va_end(args);
}

static void *run_task(void *context)
{
    struct task *task = current = context;
    bool ok = task->work(task->context, &task->err);

    pthread_mutex_lock(&task->lock);
    task->ok = ok;
    task->done = true;
    pthread_cond_signal(&task->finished);
    pthread_mutex_unlock(&task->lock);
    return NULL;
}

/* A thread takes its signals as it leaves the kernel, so this comes before any more of its work. */
static void halt(int number)
{
    (void)number;
    for (;;)
        pause();
}

int watchdog_start_thread(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    return thread_start(thread, run, argument, STACK_BYTES, (const int[]){ HALT_SIGNAL, 0 });
}

void watchdog_halt(pthread_t thread)
{
    sigaction(HALT_SIGNAL, &(struct sigaction){ .sa_handler = halt }, NULL);
    pthread_kill(thread, HALT_SIGNAL);
}

/* Call with the lock held. */
static void print_messages(struct task *task)
{
    for (size_t i = 0; i < task->message_count; i++)
        print(task->messages[i]);
    free(task->messages);
    task->messages = NULL;
    task->message_count = 0;
}

/* Call with the lock held. False if the work is to be given up. */
static bool watch(struct task *task, const struct watchdog_hooks *hooks, struct error *err)
{
    for (uint64_t stopped_ns = 0;; stopped_ns += task->stop ? TICK_NS : 0) {
        struct timespec until = clock_timespec(clock_now_ns() + TICK_NS);

        if (!task->done)
            pthread_cond_clockwait(&task->finished, &task->lock, CLOCK_MONOTONIC, &until);
        print_messages(task);
        if (task->done)
            return true;
        if (min_u64(stopped_ns, task->idle_ns) >= STOP_GRACE_NS) {
            error_note(err, STATUS_SIGNAL, "interrupted while waiting for %s", task->path);
            notice_warning("%s does not answer, and is left as it is", task->path);
            return false;
        }
        if (task->timeout_ns > 0 && task->idle_ns >= task->timeout_ns)
            return error_set(err, "%s has not answered for %s (IoTimeout)", task->path,
                             units_time((double)task->idle_ns).text);
        task->idle_ns += TICK_NS;
        if (task->has_progress && hooks->report && !hooks->report(hooks->context, &task->progress))
            task->stop = true;
        if (hooks->stop_requested && hooks->stop_requested())
            task->stop = true;
    }
}

bool watchdog_run(bool (*work)(void *context, struct error *err), void *context,
                  const struct watchdog_hooks *hooks, struct error *err)
{
    struct task task = { .work = work,
                         .context = context,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .finished = PTHREAD_COND_INITIALIZER,
                         .path = "a target" };
    /* A halted thread may still be waiting for the lock, so that must outlive this call. */
    struct task *shared = memory_copy(&task, 1, sizeof task);
    pthread_t thread;

    /* At the limit on threads, the run itself will say how many it needs. */
    if (watchdog_start_thread(&thread, run_task, shared) != 0) {
        free(shared);
        return work(context, err);
    }
    pthread_mutex_lock(&shared->lock);
    if (!watch(shared, hooks, err)) {
        watchdog_halt(thread);
        pthread_detach(thread);
        for (unsigned i = 0; i < shared->helper_count; i++)
            if (!shared->helpers[i].returned)
                watchdog_halt(shared->helpers[i].thread);
        gave_up = true;
        return false; // NOLINT(clang-analyzer-unix.Malloc)
    }
    pthread_mutex_unlock(&shared->lock);
    pthread_join(thread, NULL);

    bool ok = shared->ok;
    if (!ok)
        *err = shared->err;
    free(shared);
    return ok;
}
