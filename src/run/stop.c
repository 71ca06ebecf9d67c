#include "run/stop.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "base/units.h"
#include "host/event.h"

/* `timeout` and a closing terminal signal the process and then its group. That is one request. */
#define SAME_REQUEST_NS (50 * NS_PER_MS)

#define GUARD_TICK_NS (100 * NS_PER_MS)
#define GUARD_STACK_BYTES (256 * KIB)

/* Counted, not timed: after SIGCONT much time has passed, and nothing is stuck. */
enum { GUARD_STILL_TICKS = 100 };
enum { RESCUE_SECONDS = 3 };

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

static _Atomic int first_signal;
static _Atomic uint64_t first_signal_ns;
static _Atomic bool requested;
static struct event *stop_event;

static void on_signal(int number)
{
    uint64_t now_ns = clock_now_ns();

    if (first_signal != 0) {
        if (now_ns - first_signal_ns > SAME_REQUEST_NS)
            _exit(STATUS_SIGNAL + number);
        return;
    }
    first_signal_ns = now_ns;
    first_signal = number;
    outlet_hurry();
    event_set(stop_event);
}

bool stop_watch(const char *event_name, struct error *err)
{
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    struct sigaction before;

    if (event_name && !(stop_event = event_create(event_name, err)))
        return false;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        /* Under nohup, a hang-up is not meant to end anything. */
        if (signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &before) == 0 &&
            before.sa_handler == SIG_IGN)
            continue;
        sigaction(signals[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

void stop_request(void)
{
    requested = true;
}

bool stop_requested(void)
{
    static bool announced;
    bool by_signal = first_signal != 0;

    if (!by_signal && !event_is_set(stop_event))
        return requested;
    if (!announced && by_signal)
        notice_info("interrupted: stopping, and reporting what was measured (a second signal exits "
                    "at once)");
    else if (!announced)
        notice_info("the stop event is set: stopping, and reporting what was measured");
    announced = true;
    return true;
}

int stop_signal(void)
{
    return first_signal;
}

static struct {
    bool running;
    pthread_t thread;
    clockid_t main_clock; /* the CPU time of the main thread */
    sem_t ended;
    sigset_t main_mask;
    void (*rescue)(void *context);
    void *context;
} guard;

static _Noreturn void give_up(void)
{
    static const char message[] =
        "diskspd: error: giving up on saving the result: a file system does not answer\n";
    struct pollfd reader = { .fd = STDERR_FILENO, .events = POLLOUT };

    /* Standard error, or the rescued result, may be a file on that very file system. */
    alarm(RESCUE_SECONDS);
    if (poll(&reader, 1, 0) == 1)
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    if (guard.rescue)
        guard.rescue(guard.context);
    _exit(first_signal ? STATUS_SIGNAL + first_signal : STATUS_FAILED);
}

static void *watch_main_thread(void *unused)
{
    uint64_t used_ns = 0;

    for (unsigned still = 0; still < GUARD_STILL_TICKS;) {
        struct timespec until = clock_timespec(clock_now_ns() + GUARD_TICK_NS);
        uint64_t before_ns = used_ns;

        if (sem_clockwait(&guard.ended, CLOCK_MONOTONIC, &until) == 0)
            return unused;
        used_ns = clock_read_ns(guard.main_clock);
        still = used_ns == before_ns && outlet_is_overdue(0, 0) ? still + 1 : 0;
    }
    give_up();
}

void stop_guard_rescue_with(void (*rescue)(void *context), void *context)
{
    guard.rescue = rescue;
    guard.context = context;
}

void stop_guard_begin(void)
{
    pthread_attr_t attributes;

    sem_init(&guard.ended, 0, 0);
    pthread_getcpuclockid(pthread_self(), &guard.main_clock);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, GUARD_STACK_BYTES);
    guard.running = pthread_create(&guard.thread, &attributes, watch_main_thread, NULL) == 0;
    pthread_attr_destroy(&attributes);

    /* The kernel prefers the main thread, where a signal would wait for the file system too. */
    sigset_t stops;

    sigemptyset(&stops);
    for (size_t i = 0; guard.running && i < COUNT_OF(signals); i++)
        sigaddset(&stops, signals[i]);
    pthread_sigmask(SIG_BLOCK, &stops, &guard.main_mask);
}

void stop_guard_end(void)
{
    sem_post(&guard.ended);
    if (guard.running)
        pthread_join(guard.thread, NULL);
    sem_destroy(&guard.ended);
    pthread_sigmask(SIG_SETMASK, &guard.main_mask, NULL);
}
