#include "analysis/check_cpu.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu_list.h"
#include "base/memory.h"

#define BUSY_SHARE 0.9
#define CROWDED_SHARE 0.5 /* threads that use less of a core between them seldom meet on it */
#define ACTIVE_SHARE 0.25
#define FOREIGN_SHARE 0.2 /* interrupts and rounding may leave this much of a CPU unexplained */
#define NOTABLE_SHARE 0.05
#define STEAL_SHARE 0.05
#define FREQUENCY_SHARE 0.2
/* The kernel counts CPU time in ticks of 10 ms; a share of fewer than these is mostly rounding. */
enum { MIN_TICKS = 20, MIN_STEAL_TICKS = 3 };

static const struct cpu_evidence *cpu_of(const struct checked_run *run, size_t thread)
{
    int cpu = run->outcome->threads[thread].cpu;

    return run->evidence && cpu >= 0 ? evidence_find_cpu(run->evidence, (uint32_t)cpu) : NULL;
}

/* Marks the CPUs that workers were kept to; every allowed one if any worker was free to move. */
static bool *cpus_in_use(const struct checked_run *run)
{
    const struct evidence *evidence = run->evidence;
    bool *used = memory_zeroed(evidence->cpu_count, sizeof *used);
    bool any_free = false;

    for (size_t i = 0; i < run->outcome->thread_count; i++) {
        const struct cpu_evidence *cpu = cpu_of(run, i);
        const struct outcome_thread *thread = &run->outcome->threads[i];
        size_t target = thread->row_count > 0 ? thread->rows[0].target : SIZE_MAX;
        const char *own =
            target < run->span->target_count ? run->span->targets[target].threads.cpus : NULL;

        if (cpu)
            used[cpu - evidence->cpus] = true;
        for (size_t k = 0; own && k < evidence->cpu_count; k++)
            used[k] |= cpu_list_holds(own, evidence->cpus[k].place.number);
        any_free |= !cpu && !own;
    }
    for (size_t i = 0; any_free && i < evidence->cpu_count; i++)
        used[i] |= evidence->cpus[i].place.allowed;
    return used;
}

/* The ticks of the CPUs in use, added up. */
static struct cpu_ticks ticks_in_use(const struct checked_run *run, size_t *cpu_count)
{
    bool *used = cpus_in_use(run);
    struct cpu_ticks sum = { 0 };

    *cpu_count = 0;
    for (size_t i = 0; i < run->evidence->cpu_count; i++) {
        const struct cpu_ticks *ticks = &run->evidence->cpus[i].ticks;

        if (!used[i])
            continue;
        sum = (struct cpu_ticks){ sum.user + ticks->user, sum.kernel + ticks->kernel,
                                  sum.idle + ticks->idle, sum.steal + ticks->steal };
        ++*cpu_count;
    }
    free(used);
    return sum;
}

static bool is_saturated(const struct cpu_ticks *ticks)
{
    return evidence_tick_total(ticks) >= MIN_TICKS &&
           evidence_cpu_usage(ticks).usage > 100 * BUSY_SHARE;
}

static double share_of_window(const struct evidence *evidence, uint64_t cpu_ns)
{
    return evidence->window_ns ? (double)cpu_ns / (double)evidence->window_ns : 0;
}

/* What this process used of one CPU in use, on average, beside its threads' work. */
struct overhead {
    double kernel_workers;
    double spinning; /* to issue paced I/O on time; it gives way to any work of ours */
};

static struct overhead overhead_per_cpu(const struct checked_run *run, size_t cpu_count)
{
    const struct evidence *evidence = run->evidence;
    double workers = share_of_window(evidence, evidence->kernel_workers.total_ns);
    double rest = share_of_window(evidence, evidence->process_cpu_ns) - workers;

    for (size_t i = 0; i < run->outcome->thread_count; i++)
        rest -= run->outcome->threads[i].busy_share;
    return (struct overhead){ workers / (double)cpu_count, fmax(0, rest) / (double)cpu_count };
}

/* Scenarios come only from a profile, which -t cannot accompany. */
static const char *threads_setting(const struct checked_run *run)
{
    return span_has_scenarios(run->span) ? "ThreadsPerFile" : "-t (ThreadsPerFile)";
}

/* `place` names a CPU or several, with how busy they were. `threads_share` is the threads' part. */
static struct finding check_saturation(const struct checked_run *run, const char *place,
                                       const char *threads, const struct cpu_ticks *ticks,
                                       double threads_share, struct overhead overhead)
{
    double usage = evidence_cpu_usage(ticks).usage / 100;
    double workers = fmin(overhead.kernel_workers, fmax(0, usage - threads_share));
    /* Our own shares are of the window, which includes the time that a hypervisor took. */
    double used = (double)(ticks->user + ticks->kernel) / (double)evidence_tick_total(ticks);
    double foreign = used - threads_share - workers - overhead.spinning;

    if (foreign < FOREIGN_SHARE && usage - overhead.spinning < BUSY_SHARE &&
        overhead.spinning > FOREIGN_SHARE)
        return DOES_NOT_APPLY;

    char *text = text_format("%s %.0f%% busy, of which %s used %s", place, 100 * usage, threads,
                             share_text(threads_share).text);
    if (workers >= NOTABLE_SHARE)
        text_append(&text, " and io_uring's kernel workers, doing this test's I/O, %s",
                    share_text(workers).text);
    if (foreign < FOREIGN_SHARE)
        text_append(&text,
                    ": the CPU, not the storage, may have set the pace. Add threads with %s, "
                    "on more CPUs.",
                    threads_setting(run));
    else
        text_append(
            &text, ": the rest went to other programs or to the kernel, and the test may "
                   "have waited for it. Stop other work there, or choose CPUs with -a (Affinity).");
    return (struct finding){ CHECK_SUSPECT, text };
}

static struct finding check_cores(const struct checked_run *run)
{
    size_t thread_count = run->outcome->thread_count;
    size_t cpu_count = 0;
    struct cpu_ticks ticks = ticks_in_use(run, &cpu_count);
    struct finding finding = DOES_NOT_APPLY;
    double busy_share = 0;

    if (cpu_count == 0)
        return finding;
    if (thread_count > cpu_count && is_saturated(&ticks))
        return finding_of(CHECK_SUSPECT,
                          "%zu threads shared %zu CPU%s, %.0f%% busy: waiting for a CPU counts as "
                          "latency. Use fewer threads%s, or more CPUs.",
                          thread_count, cpu_count, cpu_count == 1 ? "" : "s",
                          evidence_cpu_usage(&ticks).usage,
                          span_has_scenarios(run->span) ? "" : " with a higher -o (RequestCount)");

    struct overhead overhead = overhead_per_cpu(run, cpu_count);
    for (size_t i = 0; i < thread_count && !finding.text; i++) {
        const struct cpu_evidence *cpu = cpu_of(run, i);
        char place[32], thread[32];

        busy_share += run->outcome->threads[i].busy_share;
        if (!cpu || !is_saturated(&cpu->ticks))
            continue;
        snprintf(place, sizeof place, "CPU %u was", cpu->place.number);
        snprintf(thread, sizeof thread, "thread %zu", i);
        finding = check_saturation(run, place, thread, &cpu->ticks,
                                   run->outcome->threads[i].busy_share, overhead);
    }
    if (!finding.text && is_saturated(&ticks))
        finding = check_saturation(run, "The CPUs were", "the threads", &ticks,
                                   busy_share / (double)cpu_count, overhead);
    return finding;
}

struct finding check_core_bound(const struct checked_run *run)
{
    const struct outcome *outcome = run->outcome;
    double most = 0;
    size_t busiest = 0;

    for (size_t i = 0; i < outcome->thread_count; i++) {
        if (outcome->threads[i].busy_share > most) {
            most = outcome->threads[i].busy_share;
            busiest = i;
        }
    }
    if (most > BUSY_SHARE)
        return finding_of(CHECK_SUSPECT,
                          "Thread %zu was %s busy: its core, not the storage, may have set the "
                          "pace. Add threads with %s.",
                          busiest, share_text(most).text, threads_setting(run));
    if (!run->evidence)
        return finding_without_evidence();

    struct finding cores = check_cores(run);
    if (cores.text)
        return cores;

    double worker = share_of_window(run->evidence, run->evidence->kernel_workers.busiest_ns);
    if (worker > BUSY_SHARE)
        return finding_of(CHECK_SUSPECT,
                          "One of io_uring's kernel workers, doing this test's I/O, was %s busy: "
                          "its core, not the storage, may have set the pace. Add -Su "
                          "(DisableOSCache), or threads with -t (ThreadsPerFile).",
                          share_text(fmin(1, worker)).text);
    return finding_of(CHECK_OK, "The busiest thread used %s of a CPU.", share_text(most).text);
}

static struct finding check_throttling(const struct evidence *evidence)
{
    if (evidence->throttled_ns == NOT_COUNTED)
        return DOES_NOT_APPLY;

    /* The kernel adds up the time of every CPU that it held back. */
    double share = fmin(1, (double)evidence->throttled_ns / (double)evidence->window_ns);
    if (share > STEAL_SHARE)
        return finding_of(CHECK_SUSPECT,
                          "A cgroup's CPU quota stopped the process for %s of the time, which "
                          "counts as latency. Raise the container's CPU limit.",
                          share_text(share).text);
    return finding_of(CHECK_OK, "A CPU quota took %s.", share_text(share).text);
}

static struct finding check_steal_time(const struct checked_run *run)
{
    size_t cpu_count = 0;
    struct cpu_ticks ticks = ticks_in_use(run, &cpu_count);
    uint64_t total = evidence_tick_total(&ticks);

    if (total < MIN_TICKS)
        return finding_of(CHECK_NOT_CHECKED,
                          "Too little CPU time was counted to show steal time. Run for longer.");

    double share = (double)ticks.steal / (double)total;
    if (share > STEAL_SHARE && ticks.steal >= MIN_STEAL_TICKS)
        return finding_of(CHECK_SUSPECT,
                          "The hypervisor took %s of the threads' CPU time, which counts as "
                          "latency. Repeat when its host is quieter, or use dedicated CPUs.",
                          share_text(share).text);
    return finding_of(CHECK_OK, "Steal time was %s.", share_text(share).text);
}

struct finding check_steal(const struct checked_run *run)
{
    if (!run->evidence)
        return finding_without_evidence();
    return finding_worse(check_steal_time(run), check_throttling(run->evidence));
}

static struct finding check_frequency(const struct checked_run *run)
{
    const struct cpu_evidence *widest = NULL;
    bool *used = cpus_in_use(run);
    double swing = -1;

    for (size_t i = 0; i < run->evidence->cpu_count; i++) {
        const struct cpu_evidence *cpu = &run->evidence->cpus[i];
        /* An idle CPU that slows down is not one that an unpinned thread ran on. */
        bool is_idle = run->span->disable_affinity &&
                       evidence_cpu_usage(&cpu->ticks).usage < 100 * ACTIVE_SHARE;

        if (!used[i] || is_idle || cpu->frequency_samples < 2)
            continue;

        double share = 1 - (double)cpu->min_khz / (double)cpu->max_khz;
        if (share > swing) {
            swing = share;
            widest = cpu;
        }
    }
    free(used);
    if (!widest)
        return finding_of(CHECK_NOT_CHECKED, "The frequency of the threads' CPUs is not known. "
                                             "Where you can, select the performance governor.");
    if (swing > FREQUENCY_SHARE)
        return finding_of(CHECK_SUSPECT,
                          "CPU %u ran at between %.0f and %.0f MHz, and latency moves with that. "
                          "Select the performance governor, and look to the cooling.",
                          widest->place.number, (double)widest->min_khz / 1000,
                          (double)widest->max_khz / 1000);
    return finding_of(CHECK_OK, "CPU frequency moved by %s.", share_text(swing).text);
}

static struct finding check_shared_cores(const struct checked_run *run)
{
    struct core_use {
        size_t threads;
        double busy_share;
    } *cores = memory_zeroed(run->evidence->cpu_count, sizeof *cores);
    struct finding finding = DOES_NOT_APPLY;

    for (size_t i = 0; i < run->outcome->thread_count; i++) {
        const struct cpu_evidence *cpu = cpu_of(run, i);

        if (cpu) {
            cores[cpu->place.core].threads++;
            cores[cpu->place.core].busy_share += run->outcome->threads[i].busy_share;
        }
    }
    for (size_t core = 0; core < run->evidence->cpu_count && !finding.text; core++)
        if (cores[core].threads > 1 && cores[core].busy_share > CROWDED_SHARE)
            finding =
                finding_of(CHECK_SUSPECT,
                           "%zu threads share core %zu and together use %s of a CPU. Give each "
                           "a core of its own with -a (Affinity), or use fewer threads.",
                           cores[core].threads, core, share_text(cores[core].busy_share).text);
    free(cores);
    return finding;
}

/* A device of the volume, if all of them are on known nodes other than `node`. */
static const struct device *far_device(const struct storage *storage, const struct volume *volume,
                                       uint32_t node)
{
    const struct device *device = NULL;

    for (size_t i = 0; i < volume->bottom.count; i++) {
        device = &storage->devices[volume->bottom.items[i]];
        if (device->node < 0 || device->node == node)
            return NULL;
    }
    return device;
}

static struct finding check_distance(const struct checked_run *run)
{
    const struct storage *storage = &run->evidence->storage;

    for (size_t i = 0; i < run->outcome->thread_count; i++) {
        const struct outcome_thread *thread = &run->outcome->threads[i];
        const struct cpu_evidence *cpu = cpu_of(run, i);

        for (size_t j = 0; cpu && j < thread->row_count; j++) {
            size_t volume = storage->targets[thread->rows[j].target].volume;
            const struct device *far =
                far_device(storage, &storage->volumes[volume], cpu->place.node);

            if (far)
                return finding_of(CHECK_SUSPECT,
                                  "Thread %zu ran on NUMA node %u, but %s is attached to node %d. "
                                  "Place the threads on that node with -a (Affinity).",
                                  i, cpu->place.node, far->name, (int)far->node);
        }
    }
    return DOES_NOT_APPLY;
}

struct finding check_cpu_scaling(const struct checked_run *run)
{
    if (!run->evidence)
        return finding_without_evidence();
    return finding_worse(finding_worse(check_frequency(run), check_shared_cores(run)),
                         check_distance(run));
}
