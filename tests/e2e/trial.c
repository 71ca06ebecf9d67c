#include "e2e/trial.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

const char *const all_backends[] = { "--set Backend=io_uring", "--set Backend=libaio",
                                     "--set Backend=sync" };
const char *const queued_backends[] = { "--set Backend=io_uring", "--set Backend=libaio" };

struct job trial_spawn(const struct model_disk *disk, const char *flags)
{
    return job_spawn(test_format("DISKSPD_OVERWRITE=files exec diskspd -Rxml -W0 %s %s %s",
                                 strncmp(flags, "-X", 2) == 0 ? "" : "-b4K", flags, disk->path));
}

struct trial trial_end(const struct model_disk *disk, struct job job, int status)
{
    struct ran ran = expect_status(job_wait(job), status);

    return (struct trial){ .xml = ran.out, .err = ran.err, .log = model_log(disk) };
}

void trial_await(const struct model_disk *disk, struct job job, size_t requests)
{
    uint64_t began_ns = clock_now_ns();

    while (model_request_count(disk) < requests) {
        if (!job_running(job))
            test_fail("`%s` ended early: %s", job.command, job_err(job));
        test_pause(began_ns, "the disk has seen enough requests");
    }
}

struct trial trial_interrupt(const struct model_disk *disk, struct job job, size_t requests)
{
    trial_await(disk, job, requests);
    kill(job.pid, SIGINT);
    return trial_end(disk, job, STATUS_SIGNAL + SIGINT);
}

double trial_seconds(struct trial trial)
{
    return query_number(trial.xml, "/Results/TimeSpan[1]/Summary/@Seconds");
}

void hurry(void)
{
    setpriority(PRIO_PROCESS, 0, -19);
}

static struct model_log requests_of(struct model_log log, pid_t thread)
{
    struct model_request *own = test_keep(memory_zeroed(log.count, sizeof *own));
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        if (log.requests[i].thread == thread)
            own[count++] = log.requests[i];
    return (struct model_log){ own, count };
}

size_t split_by_thread(struct model_log log, struct model_log *threads, size_t capacity)
{
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++) {
        size_t known = 0;

        while (known < count && threads[known].requests[0].thread != log.requests[i].thread)
            known++;
        if (known == capacity)
            test_fail("more than %zu threads made requests", capacity);
        if (known == count)
            threads[count++] = requests_of(log, log.requests[i].thread);
    }
    return count;
}

const char *offsets_kib(struct model_log log, size_t count)
{
    char *text = text_copy("");

    for (size_t i = 0; i < count && i < log.count; i++)
        text_append(&text, i ? " %g" : "%g", (double)log.requests[i].offset / KIB);
    return test_keep(text);
}

size_t count_within(struct model_log log, uint64_t from, uint64_t to)
{
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        count += log.requests[i].offset >= from && log.requests[i].offset < to;
    return count;
}

struct samples samples_new(size_t count)
{
    if (count == 0 || count == SIZE_MAX)
        test_fail("too few requests to judge by");
    return (struct samples){ test_keep(memory_zeroed(count, sizeof(double))), count };
}

struct samples held_ms(struct model_log log)
{
    struct samples held = samples_new(log.count);

    held.count = 0;
    for (const struct model_request *at = log.requests; at < log.requests + log.count; at++)
        if (at->reply_ns)
            held.values[held.count++] = (double)(at->reply_ns - at->arrival_ns) / NS_PER_MS;
    return held;
}

struct samples gaps_ms(struct model_log log)
{
    struct samples gaps = samples_new(log.count - 1);

    for (size_t i = 0; i < gaps.count; i++)
        gaps.values[i] =
            (double)(log.requests[i + 1].arrival_ns - log.requests[i].arrival_ns) / NS_PER_MS;
    return gaps;
}

double samples_mean(struct samples samples)
{
    double sum = 0;

    for (size_t i = 0; i < samples.count; i++)
        sum += samples.values[i];
    return sum / (double)samples.count;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

double samples_quantile(struct samples samples, double fraction)
{
    double *sorted = test_keep(memory_copy(samples.values, samples.count, sizeof *sorted));

    qsort(sorted, samples.count, sizeof *sorted, compare_values);
    return sorted[(size_t)fmax(ceil(fraction * (double)samples.count), 1) - 1];
}
