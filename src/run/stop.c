#include "run/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/event.h"

/* `timeout` and a closing terminal signal the process and then its group. That is one request. */
#define SAME_REQUEST_NS (50 * NS_PER_MS)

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
    if (stop_event)
        event_set(stop_event);
}

bool stop_watch(const char *event_name, struct error *err)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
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
