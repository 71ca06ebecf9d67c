#include "analysis/check_load.h"

#include <math.h>

#include "analysis/drift.h"
#include "analysis/shortfall.h"
#include "base/arith.h"
#include "base/clock.h"

#define DEPTH_SHARE 0.5
#define THROTTLE_SHARE 0.95
#define BACKLOG_SHARE 0.01
#define MOST_UNFED_NS NS_PER_MS

#define CAUGHT_UP_SHARE 1.05
#define DEVICE_DEPTH_SHARE 0.25 /* lower, since a request also spends time above the device */

/* The most requests that the volume's devices held on average, counting a merged request as its
 * parts; NAN if they do not tell. Other programs' I/O can only raise it. */
static double device_depth(const struct checked_target *target)
{
    const struct evidence *evidence = target->run->evidence;
    const struct volume *volume = target->volume;
    double queue_ns = 0, device_requests = 0;

    if (!volume || volume->in_user_space || volume->direct_access)
        return NAN;
    for (size_t i = 0; i < volume->devices.count; i++)
        queue_ns = fmax(queue_ns,
                        (double)evidence->devices[volume->devices.items[i]].total.queue_ms * 1e6);
    for (size_t i = 0; i < volume->top.count; i++) {
        const struct device_counts *counts = &evidence->devices[volume->top.items[i]].total;

        device_requests += (double)(counts->reads + counts->writes);
    }
    if (queue_ns == 0 || device_requests == 0)
        return NAN;
    return queue_ns * (double)volume->bottom.count *
           fmax(1, (double)outcome_requests(target->seen) / device_requests) /
           (double)min_u64(evidence->window_ns,
                           outcome_window_ns(target->run->outcome, target->seen));
}

static const char *why_shallow(const struct checked_target *target)
{
    if (target->seen->one_at_a_time && target->spec->block.trim_percent > 0)
        return "the kernel trims a file one request at a time. Trim a device, or several files.";
    if (target->seen->one_at_a_time)
        return "the kernel carries out a thread's cached writes to a file one at a time. Add -Su "
               "(DisableOSCache), or use more threads.";
    if (asks_uncached(target->spec, DIRECTION_READ))
        return "they finished faster than they could be issued, or were issued one at a time. Use "
               "more threads with a lower -o (RequestCount).";
    return "they finished faster than they could be issued, or were issued one at a time. Add -Su "
           "(DisableOSCache), or use more threads.";
}

struct finding check_depth(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;
    double depth = outcome_depth(target->run->outcome, seen);
    bool moves_data_only =
        target->spec->block.trim_percent == 0 && target->spec->block.flush_every == 0;

    if (seen->depth_asked <= 0)
        return DOES_NOT_APPLY;
    if (depth < DEPTH_SHARE * seen->depth_asked && target->run->span->continues_on_error &&
        io_stats_errors(&seen->stats) > 0)
        return finding_of(CHECK_NOT_CHECKED,
                          "On average %.1f of the %.0f I/Os asked for were in flight, since a "
                          "target that fails is asked only now and then.",
                          depth, seen->depth_asked);
    if (depth < DEPTH_SHARE * seen->depth_asked)
        return finding_of(CHECK_SUSPECT,
                          "On average only %.1f of the %.0f I/Os asked for were in flight: %s",
                          depth, seen->depth_asked, why_shallow(target));

    /* The targets of a shared queue may lie on several devices. */
    double at_device =
        target_is_direct(target->spec) && moves_data_only && !target_shares_queue(target->spec)
            ? device_depth(target)
            : NAN;

    if (at_device + 1 < DEVICE_DEPTH_SHARE * seen->depth_asked)
        return finding_of(
            CHECK_SUSPECT,
            "On average the device held only %.1f of the %.0f I/Os asked for. The rest waited "
            "above it, in the file system or for their thread, and that wait counts as latency. "
            "Use a file that is written in full, or more threads with a lower -o (RequestCount).",
            at_device, seen->depth_asked);
    return finding_of(CHECK_OK, "On average %.1f of the %.0f I/Os asked for were in flight.", depth,
                      seen->depth_asked);
}

/* A starved scenario has had its turn. The check `fileset` is about those. */
static double work_begun(const struct outcome_target *seen)
{
    return (double)outcome_requests(seen) + (double)seen->starved;
}

/* A load that fell behind in the warm-up catches up in the window, faster than was asked. */
static struct finding check_catching_up(const struct checked_target *target, double expected)
{
    double seconds = (double)outcome_window_ns(target->run->outcome, target->seen) / 1e9;
    double requests = work_begun(target->seen);
    double at_the_edges = (double)target->threads->threads + 2 * ceil(target->seen->depth) + 3;

    if (target->spec->pace.arrival == ARRIVAL_BURST)
        at_the_edges += (double)target->spec->pace.rate_count;
    /* A throttle in bytes, or with random gaps, gives a count only on average. */
    if (target->spec->block.size_count > 0 || target->spec->pace.throttle.poisson)
        at_the_edges += 4 * sqrt(expected);
    if (requests - at_the_edges <= CAUGHT_UP_SHARE * expected)
        return DOES_NOT_APPLY;
    return finding_of(
        CHECK_SUSPECT,
        "The load ran at %s %s where %s were asked for: it was catching up on what it had missed "
        "in the warm-up. Warm up for longer, or find what held it back.",
        rate_text(requests / seconds).text, work_rate_noun(target->spec),
        rate_text(expected / seconds).text);
}

static struct finding check_schedule(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;
    /* The window may close just as an I/O for each thread falls due. */
    uint64_t just_due = target->threads->threads;
    uint64_t behind = shortfall_of(target->run->outcome, seen);
    const char *more_room = target_replays(target->spec) ? ", or raise RequestCount"
                            : target_has_scenarios(target->spec)
                                ? ", or raise ThreadsPerFile"
                                : ", or raise RequestCount or the threads";
    const char *setting =
        target->run->span->has_load || target->spec->replay.is_timed ? "Load" : "Rate";
    struct units_text due = units_count(seen->due);
    struct units_text waiting = units_count(max_u64(behind, seen->backlog));

    if (behind <= just_due || (double)behind <= BACKLOG_SHARE * (double)seen->due)
        return finding_of(CHECK_OK, "Of %s %s that fell due, %s were waiting at the end.", due.text,
                          work_noun(target->spec), waiting.text);
    if (seen->schedule_ns > 0)
        return finding_of(CHECK_SUSPECT,
                          "The load was not delivered in time: %s that fell due within %s took %s, "
                          "so latency grows with their number. Lower the Load.",
                          work_noun(target->spec), units_time((double)seen->schedule_ns).text,
                          units_time((double)seen->passes_ns).text);
    return finding_of(CHECK_SUSPECT,
                      "The %s was not reached: of %s %s that fell due, %s were still waiting at "
                      "the end, so latency grows with the duration. Lower the %s%s.",
                      setting, due.text, work_noun(target->spec), waiting.text, setting,
                      seen->backlog > 0 ? more_room : "");
}

struct finding check_rate(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;

    if (target_has_schedule(target->spec))
        return finding_worse(check_schedule(target), check_catching_up(target, (double)seen->due));
    if (seen->iops_asked <= 0)
        return DOES_NOT_APPLY;

    double seconds = (double)outcome_window_ns(target->run->outcome, seen) / 1e9;
    double ios = work_begun(seen);
    double at_the_edges = (double)target->threads->threads + ceil(seen->depth);
    struct units_text reached = rate_text(ios / seconds);
    struct units_text asked = rate_text(seen->iops_asked);

    if (target->spec->pace.throttle.poisson)
        at_the_edges += 4 * sqrt(seen->iops_asked * seconds);
    if (ios + at_the_edges >= THROTTLE_SHARE * seen->iops_asked * seconds)
        return finding_worse(finding_of(CHECK_OK, "The throttle of %s %s gave %s.", asked.text,
                                        work_rate_noun(target->spec), reached.text),
                             check_catching_up(target, seen->iops_asked * seconds));
    return finding_of(
        CHECK_SUSPECT,
        "Only %s of the %s %s that the throttle allows were reached, so something "
        "else set the pace. %s",
        reached.text, asked.text, work_rate_noun(target->spec),
        target_has_scenarios(target->spec) ? "Lower Throughput, or raise ThreadsPerFile."
        : throttle_has_caps(&target->spec->pace.throttle)
            ? "Lower the Throttle, or raise RequestCount or the threads."
            : "Lower -g (Throughput), or raise -o (RequestCount) or -t (ThreadsPerFile).");
}

/* Threads that start a thread stride apart keep clear of each other by taking turns within one
 * stride, or for as long as each stays in its own stretch. */
static bool threads_stay_apart(const struct checked_target *target)
{
    const struct target_threads *threads = target->threads;
    const struct target_spec *spec = target->spec;
    uint64_t apart_bytes = spec->block.thread_stride_bytes;
    uint64_t last_start = multiply_capped(apart_bytes, threads->threads - 1);
    uint64_t shift_bytes = apart_bytes % spec->block.align_bytes;

    if (shift_bytes >= spec->block.block_bytes &&
        multiply_capped(shift_bytes, threads->threads - 1) + spec->block.block_bytes <=
            spec->block.align_bytes)
        return true;

    uint64_t last_stretch =
        target->seen->range_bytes - min_u64(last_start, target->seen->range_bytes);
    return multiply_capped(threads->most_ios, spec->block.align_bytes) <=
           min_u64(apart_bytes, last_stretch);
}

static struct finding check_own_threads(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    const struct target_threads *threads = target->threads;
    bool has_slots = max_u64(spec->threads.request_count, target->run->span->request_count) > 1;

    if (spec->block.random_percent > 0 ||
        (threads->threads < 2 && !(spec->block.parallel && has_slots)))
        return DOES_NOT_APPLY;
    if (target_shares_cursor(spec))
        return finding_of(CHECK_OK, "The threads share one sequential cursor.");
    if (spec->block.parallel && has_slots)
        return finding_of(CHECK_SUSPECT,
                          "With -p each outstanding request repeats the offsets of the others, so "
                          "a cache can serve all but the first. Leave out -p (ParallelAsyncIO).");
    if (spec->block.thread_stride_bytes == 0)
        return finding_of(CHECK_SUSPECT,
                          "All %zu sequential threads issue the same offsets, so a cache can serve "
                          "all but the first. Add -si (InterlockedSequential), or set them apart "
                          "with -T (ThreadStride).",
                          threads->threads);
    if (threads_stay_apart(target))
        return finding_of(CHECK_OK, "The %zu sequential threads kept to their own offsets.",
                          threads->threads);
    return finding_of(CHECK_SUSPECT,
                      "The %zu sequential threads start %s apart but each moved up to %s, into the "
                      "others' offsets, which a cache can serve. Add -si (InterlockedSequential), "
                      "or use a larger target and -T (ThreadStride).",
                      threads->threads, units_size(spec->block.thread_stride_bytes).text,
                      units_size(multiply_capped(threads->most_ios, spec->block.align_bytes)).text);
}

/* The offsets that a sequential target went through. */
struct stretch {
    uint64_t from, to;
};

static struct stretch stretch_of(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    const struct outcome_target *seen = target->seen;
    const struct target_threads *threads = target->threads;
    bool shares_cursor = target_shares_cursor(spec);
    uint64_t moved = multiply_capped(shares_cursor ? outcome_requests(seen) : threads->most_ios,
                                     spec->block.align_bytes);
    uint64_t last_start =
        multiply_capped(spec->block.thread_stride_bytes, max_u64(threads->threads, 1) - 1);
    uint64_t start = target_range(spec, seen->size_bytes).start;

    return (struct stretch){ start,
                             start + min_u64(add_capped(last_start, moved), seen->range_bytes) };
}

/* Equal strides that start apart can take turns without ever meeting. */
static bool interleave(const struct target_spec *a, const struct target_spec *b)
{
    uint64_t stride = a->block.align_bytes;
    uint64_t shift =
        (b->block.base_offset % stride + stride - a->block.base_offset % stride) % stride;

    return b->block.align_bytes == stride && a->block.thread_stride_bytes == 0 &&
           b->block.thread_stride_bytes == 0 && shift >= a->block.block_bytes &&
           shift + b->block.block_bytes <= stride;
}

static struct finding check_other_targets(const struct checked_target *target)
{
    const struct checked_run *run = target->run;
    const struct outcome_target *seen = target->seen;
    struct stretch own = stretch_of(target);

    if (target->spec->block.random_percent > 0 || (seen->dev == 0 && seen->ino == 0))
        return DOES_NOT_APPLY;
    for (size_t i = 0; i < run->outcome->target_count; i++) {
        struct checked_target other = checked_run_target(run, i);

        if (i == target->index || other.spec->block.random_percent > 0 ||
            target_has_scenarios(other.spec) || other.seen->dev != seen->dev ||
            other.seen->ino != seen->ino)
            continue;

        struct stretch theirs = stretch_of(&other);

        if (max_u64(own.from, theirs.from) < min_u64(own.to, theirs.to) &&
            !interleave(target->spec, other.spec))
            return finding_of(
                CHECK_SUSPECT,
                "Another sequential target goes through the same offsets of this file, so a cache "
                "can serve whichever comes second. Give each a range of its own with "
                "BaseFileOffset and MaxFileSize, or use one target with -si "
                "(InterlockedSequential).");
    }
    return DOES_NOT_APPLY;
}

struct finding check_overlap(const struct checked_target *target)
{
    /* Its threads share each set's cursor, and `cache` tells of files that are read again. */
    if (target_has_scenarios(target->spec))
        return DOES_NOT_APPLY;
    return finding_worse(check_own_threads(target), check_other_targets(target));
}

static struct finding describe_drift(const struct drift *drift, const char *rate,
                                     uint64_t window_ns)
{
    const char *remedy = "the mean describes neither end. Warm up for longer, or set SteadyState.";
    const char *verb = drift->to > drift->from ? "rose" : "fell";
    struct units_text from = rough_rate_text(drift->from);
    struct units_text to = rough_rate_text(drift->to);
    struct units_text at = units_time((double)drift->at_ns);

    if (drift->kind == DRIFT_TREND)
        return finding_of(CHECK_SUSPECT, "%s %s steadily from %s to %s: %s", rate, verb, from.text,
                          to.text, remedy);
    if (drift->kind == DRIFT_STEP)
        return finding_of(CHECK_SUSPECT, "%s %s from %s to %s after %s: %s", rate, verb, from.text,
                          to.text, at.text, remedy);
    return finding_of(CHECK_SUSPECT,
                      "After %s nothing completed for %s%s: the mean hides a stall. Run for longer "
                      "to see how often that happens, and look in the kernel's log.",
                      at.text, units_time((double)drift->length_ns).text,
                      drift->at_ns + drift->length_ns >= window_ns ? ", until the window was over"
                                                                   : "");
}

struct finding check_drift(const struct checked_target *target)
{
    const struct outcome *outcome = target->run->outcome;
    struct drift drift = drift_find(outcome, target->seen, OPS_WITH(OPS_PRIMARY));
    const char *rate = target_has_scenarios(target->spec) ? "Scenarios/s" : "IOPS";

    if (target_replays(target->spec))
        return finding_of(CHECK_NOT_CHECKED, "A trace's own changes cannot be told from drift.");
    if (outcome->steady == STEADY_NOT_REACHED)
        return finding_of(CHECK_SUSPECT,
                          "%s had not settled after %u rounds of warm-up. Lengthen the "
                          "SteadyState round, or precondition the device.",
                          rate, outcome->steady_rounds);
    if (drift.kind == DRIFT_NONE)
        return finding_of(CHECK_OK, "%s show no trend or step beyond their scatter.", rate);
    if (drift.kind != DRIFT_UNKNOWN && target->seen->first_error && outcome->end == END_COMPLETE)
        return finding_of(
            CHECK_SUSPECT,
            "%s were not steady, since requests failed: the mean includes the outage.", rate);
    if (drift.kind != DRIFT_UNKNOWN)
        return describe_drift(&drift, rate, outcome_window_ns(outcome, target->seen));
    if (target->seen->burst_period_ns > 0)
        return finding_of(
            CHECK_NOT_CHECKED,
            "The load comes in bursts, and the window holds too few of them to show drift.");
    return finding_of(
        CHECK_NOT_CHECKED,
        "The window is too short, or holds too few %s, to show drift. Run for longer.",
        work_noun(target->spec));
}

/* The request or two that preceded a stall must not make the target look alive. */
static struct finding check_stalled_operation(const struct checked_target *target)
{
    const struct io_stats *stats = &target->seen->stats;

    for (size_t i = 0; i < stats->count; i++) {
        const struct op_stats *op = &stats->ops[i];
        uint64_t slowest_ns = op->by[TIMING_LATE_SERVICE].tally.max_ns;

        if (op->traits & (OPS_REQUEST | OPS_SCENARIO) && op->by[TIMING_SERVICE].tally.count == 0 &&
            slowest_ns > outcome_window_ns(target->run->outcome, target->seen) / 2)
            return finding_of(
                CHECK_SUSPECT,
                "No %s completed in the window, and one that was still out at its end took at "
                "least %s. The storage stalled, or the window is too short for it.",
                op->name, units_time((double)slowest_ns).text);
    }
    return DOES_NOT_APPLY;
}

static bool scenarios_think(const struct files_spec *files)
{
    for (size_t i = 0; i < files->scenario_count; i++)
        for (size_t j = 0; j < files->scenarios[i].step_count; j++)
            if (files->scenarios[i].steps[j].kind == DO_THINK)
                return true;
    return false;
}

static struct finding check_idle_scenarios(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;
    struct tally late = io_stats_tally(&seen->stats, OPS_SCENARIO, TIMING_LATE_SERVICE);

    if (target->run->outcome->end != END_COMPLETE)
        return finding_of(CHECK_SUSPECT, "The run ended before any scenario had completed.");
    if (late.count > 0)
        return finding_of(
            CHECK_SUSPECT,
            "No scenario completed in the window, and one that was under way at its "
            "end took at least %s%s. The storage stalled, or the window is too short.",
            units_time((double)late.max_ns).text,
            scenarios_think(&target->spec->files) ? " besides its Think steps" : "");
    if (seen->starved > 0)
        return finding_of(CHECK_INVALID, "No scenario completed in the window: all starved.");
    if (target->spec->block.passes > 0 && seen->passes_left == 0)
        return finding_of(CHECK_INVALID, "No scenario ran in the window, because the Passes ended "
                                         "in the warm-up. Set Warmup to 0.");
    return finding_of(CHECK_INVALID, "No scenario ran in the window, because none fell due there. "
                                     "Run for longer than the time between them.");
}

struct finding check_idle(const struct checked_target *target)
{
    struct tally outstanding = outcome_outstanding(target->seen);
    const struct target_spec *spec = target->spec;

    if (outcome_requests(target->seen) > 0)
        return check_stalled_operation(target);
    if (io_stats_errors(&target->seen->stats) > 0 && target->run->outcome->end == END_COMPLETE)
        return finding_of(CHECK_SUSPECT, "Nothing succeeded in the window: the requests failed.");
    if (target->seen->opens_ns >= target->run->outcome->window_ns)
        return finding_of(CHECK_INVALID, "The run ended before the target's StartDelay and "
                                         "RampTime were over.");
    if (target_has_scenarios(spec))
        return check_idle_scenarios(target);
    if (target->run->outcome->end != END_COMPLETE)
        return finding_of(CHECK_SUSPECT, "The run ended before the target had completed any I/O.");
    if (outstanding.count > 0)
        return finding_of(
            CHECK_SUSPECT,
            "Nothing completed in the window: %s still out at its end, and the slowest took at "
            "least %s. The storage stalled, or the window is too short for it.",
            outstanding.count == 1 ? "a request was" : "requests were",
            units_time((double)outstanding.max_ns).text);
    if (target_replays(spec) && target->seen->passes_left == 0)
        return finding_of(CHECK_INVALID, "The target did no I/O in the window, because its trace "
                                         "ended in the warm-up. Set Warmup to 0.");
    if (target_is_finite(spec) && target->seen->passes_left == 0)
        return finding_of(CHECK_INVALID, "The target did no I/O in the window, because its Passes "
                                         "ended in the warm-up. Set Warmup to 0.");
    if (target_is_open_loop(spec) || spec->pace.throughput > 0 || spec->pace.burst_size > 0 ||
        throttle_is_set(&spec->pace.throttle))
        return finding_of(CHECK_INVALID,
                          "The target did no I/O in the window, because none fell due there. Run "
                          "for longer than the time between its I/Os.");
    return finding_of(CHECK_INVALID,
                      "The target did no I/O in the window, because no thread got round to it. Run "
                      "for longer, or give it more weight or a thread of its own.");
}

static bool may_leave_passes(const struct checked_target *target)
{
    const struct span_spec *span = target->run->span;
    uint64_t run_ns = target->spec->times.run_ns;

    return span->partial_passes || span->ends_with_first ||
           (run_ns > 0 && target->seen->active_ns >= run_ns);
}

/* Rounded down, so that unfinished work never reads as 100%. */
static struct units_text share_done(const struct outcome_target *seen)
{
    double done = 1 - seen->passes_left;

    return share_text(done < 0.1 ? done : floor(done * 100) / 100);
}

struct finding check_passes(const struct checked_target *target)
{
    if (!target_is_finite(target->spec) || target_replays(target->spec))
        return DOES_NOT_APPLY;
    if (target->seen->passes_left == 0 && io_stats_errors(&target->seen->stats) > 0)
        return finding_of(CHECK_SUSPECT,
                          "The Passes came to their end, but what failed was left out of them.");
    if (target->seen->passes_left == 0)
        return finding_of(CHECK_OK, "The Passes were finished.");

    struct units_text share = share_done(target->seen);

    if (target->run->outcome->end == END_COMPLETE && may_leave_passes(target))
        return finding_of(CHECK_OK, "Its time was up with %s of its Passes done.", share.text);
    return finding_of(CHECK_INVALID, "The run ended with only %s of its Passes done.%s", share.text,
                      target->run->outcome->end == END_COMPLETE
                          ? " Leave out Duration (-d), so that they can finish."
                          : "");
}

struct finding check_replay(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;

    if (!target_replays(target->spec))
        return DOES_NOT_APPLY;
    if (seen->unfed_ns > MOST_UNFED_NS)
        return finding_of(CHECK_INVALID,
                          "The trace could not be read fast enough, which held the replay up for "
                          "%s. Unpack the trace, put it on faster storage, or lower the Load.",
                          units_time((double)seen->unfed_ns).text);
    if (seen->passes_left > 0)
        return finding_of(target->run->outcome->end == END_COMPLETE ? CHECK_SUSPECT : CHECK_INVALID,
                          "The run ended with %s of the trace's requests issued, and the rest may "
                          "be harder. Let it run to the trace's end.",
                          share_done(seen).text);
    if (io_stats_errors(&seen->stats) > 0)
        return finding_of(CHECK_SUSPECT, "The trace came to its end, but some requests failed.");
    if (target->spec->replay.is_incomplete)
        return finding_of(CHECK_SUSPECT,
                          "The trace is cut short or lacks some of the program's requests, so the "
                          "load was lighter than the program's. Record it again.");
    return finding_of(CHECK_OK, "The whole trace was replayed.");
}

struct finding check_verify(const struct checked_target *target)
{
    const struct outcome_target *seen = target->seen;

    if (!target->spec->data.verify)
        return DOES_NOT_APPLY;
    if (seen->unstamped_sectors > 0)
        return finding_of(CHECK_INVALID,
                          "%s of the sectors read held no stamp, so Verify cannot tell whether "
                          "their data was lost. Write the whole range with Verify first.",
                          units_count(seen->unstamped_sectors).text);
    if (seen->verified_bytes > 0)
        return finding_of(CHECK_OK, "%s were verified.%s", units_size(seen->verified_bytes).text,
                          io_stats_errors(&seen->stats) > 0 && target_writes(target->spec)
                              ? " Where a write failed, either the old or the new data may be "
                                "there, so less can be checked."
                              : "");
    if (target->run->outcome->end != END_COMPLETE)
        return finding_of(CHECK_NOT_CHECKED, "The run ended before its data was verified.");
    if (target_has_scenarios(target->spec))
        return finding_of(CHECK_INVALID, "Verify checked nothing: no generated file was read, and "
                                         "none that was written was left to read back.");
    return finding_of(CHECK_INVALID, "Verify checked nothing. Write the range with Verify first.");
}

struct finding check_paused(const struct checked_run *run)
{
    if (run->outcome->paused_ns == 0)
        return finding_of(CHECK_OK, "This process ran without a break.");
    return finding_of(
        CHECK_INVALID,
        "This process was stopped for up to %s, by a signal, a debugger or a frozen container or "
        "machine. That time counts as the storage's latency. Repeat the run.",
        units_time((double)run->outcome->paused_ns).text);
}
