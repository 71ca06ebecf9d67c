#include "host/power.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/thread.h"
#include "base/units.h"
#include "host/power_sensors.h"

/* Also keeps a counter of RAPL from wrapping twice unseen, which takes minutes. */
#define LONGEST_GAP_NS (10 * NS_PER_S)
#define RAPL_PERIOD_NS (100 * NS_PER_MS)
/* Between two reads of a command's output, so that one that floods it costs little. */
#define REST_NS (5 * NS_PER_MS)
#define STACK_BYTES (512 * KIB)

struct power_sampler {
    uint32_t source;
    bool wanted;
    uint64_t period_ns;
    pthread_t thread;
    struct power_command *command; /* these two are the thread's while it runs */
    struct power_sensors sensors;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    bool stopping;
    struct power_tally tally;
    bool failed;
    struct error failure;
};

void power_tally_add(struct power_tally *tally, const struct power_reading *reading)
{
    if (reading->at_ns <= tally->start_ns || reading->at_ns > tally->end_ns)
        return;

    uint64_t gap_ns = reading->at_ns - max_u64(tally->last_ns, tally->start_ns);

    tally->longest_gap_ns = max_u64(tally->longest_gap_ns, gap_ns);
    tally->last_ns = reading->at_ns;
    if (reading->since_ns < tally->start_ns)
        return;
    tally->covered_ns += gap_ns;
    tally->watt_ns += reading->watts * (double)gap_ns;
}

bool power_tally_mean(const struct power_tally *tally, double *watts, struct error *err)
{
    uint64_t window_ns = tally->end_ns - tally->start_ns;
    uint64_t tail_ns = counter_change(max_u64(tally->last_ns, tally->start_ns), tally->end_ns);
    uint64_t gap_ns = max_u64(tally->longest_gap_ns, tail_ns);
    bool fell_silent = tail_ns > 3 * tally->longest_gap_ns + NS_PER_S / 2;

    if (fell_silent || gap_ns > min_u64(window_ns / 4, LONGEST_GAP_NS))
        return error_set(err, "left part of the window without a reading: it hangs, buffers its "
                              "output, or is too slow for this Duration");
    if (tally->covered_ns <= window_ns / 2)
        return error_set(err, "averages over too long a time for this Duration");
    if (tally->watt_ns < POWER_LEAST_WATTS * (double)tally->covered_ns)
        return error_set(err, "reads 0 W");
    *watts = tally->watt_ns / (double)tally->covered_ns;
    return true;
}

/* `reading` comes in as the one before. */
static bool read_sensors(struct power_sensors *sensors, struct power_reading *reading,
                         struct error *err)
{
    uint64_t last_ns = reading->at_ns, now_ns = clock_now_ns();
    bool is_meter = sensors->source == POWER_ACPI;

    reading->watts = power_sensors_read_watts(sensors, now_ns - last_ns);
    reading->since_ns = is_meter ? counter_change(sensors->average_ns, now_ns) : last_ns;
    reading->at_ns = now_ns;
    if (isnan(reading->watts))
        return error_set(err, "cannot be read");
    if (is_meter && reading->watts == 0)
        return error_set(err, "reads 0 W");
    if (reading->since_ns > 0 && (reading->watts < 0 || reading->watts > POWER_MOST_WATTS))
        return error_set(err, "reads %.3g W, which cannot be", reading->watts);
    return true;
}

static void *sample(void *argument)
{
    struct power_sampler *sampler = argument;
    struct power_reading reading = { 0 };
    struct error err;

    for (bool goes_on = true; goes_on;) {
        bool ok = sampler->command ? power_command_read(sampler->command, &reading, &err)
                                   : read_sensors(&sampler->sensors, &reading, &err);
        uint64_t now_ns = clock_now_ns();
        struct timespec next = clock_timespec(now_ns + sampler->period_ns);

        pthread_mutex_lock(&sampler->lock);
        if (ok) {
            power_tally_add(&sampler->tally, &reading);
        } else if (now_ns <= sampler->tally.end_ns) {
            sampler->failed = true;
            sampler->failure = err;
        }
        if (ok && !sampler->stopping)
            pthread_cond_clockwait(&sampler->wake, &sampler->lock, CLOCK_MONOTONIC, &next);
        goes_on = ok && !sampler->stopping;
        pthread_mutex_unlock(&sampler->lock);
    }
    return NULL;
}

static void warn(uint32_t source, const struct error *err)
{
    notice_warning("a run has no figure for power, since %s %s",
                   source == POWER_COMMAND ? "the power meter"
                   : source == POWER_ACPI  ? "ACPI's power meter"
                                           : "RAPL",
                   err->text);
}

static void sampler_free(struct power_sampler *sampler)
{
    power_command_stop(sampler->command);
    power_sensors_free(&sampler->sensors);
    free(sampler);
}

struct power_sampler *power_start(const struct power_request *request)
{
    struct power_sampler *sampler = memory_zeroed(1, sizeof *sampler);

    struct error err;

    sampler->wanted = request->wanted;
    sampler->tally = (struct power_tally){ .start_ns = TIME_NEVER, .end_ns = TIME_NEVER };
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_cond_init(&sampler->wake, NULL);
    if (request->command) {
        sampler->command = power_command_start(request->command, request->duration_ns, &err);
        sampler->source = sampler->command ? POWER_COMMAND : 0;
        sampler->period_ns = REST_NS;
        if (!sampler->command)
            warn(POWER_COMMAND, &err);
    } else {
        sampler->sensors = power_sensors_find(request->root);
        sampler->source = sampler->sensors.source;
        sampler->period_ns = sampler->source == POWER_ACPI
                                 ? power_period_ns(request->duration_ns, 0)
                                 : RAPL_PERIOD_NS;
        if (sampler->wanted && sampler->sensors.passed_over)
            notice_warning("%s", sampler->sensors.passed_over);
    }

    int failure =
        sampler->source ? thread_start(&sampler->thread, sample, sampler, STACK_BYTES, NULL) : 0;

    if (sampler->source && !failure)
        return sampler;
    if (failure) {
        error_note_system(&err, failure, "cannot be read");
        warn(sampler->source, &err);
    }
    sampler_free(sampler);
    return NULL;
}

void power_set_window(struct power_sampler *sampler, uint64_t start_ns, uint64_t end_ns)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->tally = (struct power_tally){ .start_ns = start_ns, .end_ns = end_ns };
    pthread_mutex_unlock(&sampler->lock);
}

void power_end_window(struct power_sampler *sampler, uint64_t now_ns)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->tally.end_ns = min_u64(sampler->tally.end_ns, now_ns);
    sampler->stopping = true;
    pthread_mutex_unlock(&sampler->lock);
}

struct power_figure power_finish(struct power_sampler *sampler)
{
    struct power_figure figure = { 0 };

    if (!sampler)
        return figure;
    pthread_mutex_lock(&sampler->lock);

    bool had_window = sampler->stopping && sampler->tally.start_ns < sampler->tally.end_ns;

    if (had_window && !sampler->failed &&
        power_tally_mean(&sampler->tally, &figure.watts, &sampler->failure))
        figure.source = sampler->source;
    else if (had_window && sampler->wanted)
        warn(sampler->source, &sampler->failure);
    sampler->stopping = true;
    pthread_cond_signal(&sampler->wake);
    pthread_mutex_unlock(&sampler->lock);

    /* Only firmware can keep the thread. It is then left behind, with its memory. */
    struct timespec limit = clock_timespec(clock_read_ns(CLOCK_REALTIME) + NS_PER_S);

    if ((sampler->command ? pthread_join(sampler->thread, NULL)
                          : pthread_timedjoin_np(sampler->thread, NULL, &limit)) == 0)
        sampler_free(sampler);
    else
        pthread_detach(sampler->thread);
    return figure;
}
