#include "outcome/members.h"

#include <math.h>

#include "outcome/outcome.h"

/* clang-format off */
#define TYPE_OF(value) \
    _Generic((value), uint64_t: MEMBER_U64, uint32_t: MEMBER_U32, int: MEMBER_INT, \
             bool: MEMBER_BOOL, double: MEMBER_DOUBLE, char *: MEMBER_TEXT)
#define MEMBER(type, member, name, merge) \
    { name, offsetof(struct type, member), TYPE_OF(((struct type *)0)->member), merge }
#define QUEUE_CLASS(class) \
    MEMBER(outcome_thread, queue.depths[class], "Depths" #class, MERGE_SUM), \
    MEMBER(outcome_thread, queue.submitted[class], "Submitted" #class, MERGE_SUM), \
    MEMBER(outcome_thread, queue.collected[class], "Collected" #class, MERGE_SUM)
/* clang-format on */

const struct member run_members[] = {
    MEMBER(outcome, window_ns, "WindowNs", MERGE_FIRST),
    MEMBER(outcome, start_wall_ns, "StartNs", MERGE_FIRST),
    MEMBER(outcome, paused_ns, "PausedNs", MERGE_MAX),
    MEMBER(outcome, error.status, "ExitStatus", MERGE_FIRST),
    MEMBER(outcome, submit_batch, "SubmitBatch", MERGE_MAX),
    MEMBER(outcome, registered_buffers, "RegisteredBuffers", MERGE_FIRST),
    MEMBER(outcome, steady_rounds, "SteadyRounds", MERGE_FIRST),
    MEMBER(outcome, power.watts, "Watts", MERGE_FIRST),
    MEMBER(outcome, power.sources, "PowerSources", MERGE_FIRST),
    MEMBER(outcome, power.window_ns, "PowerWindowNs", MERGE_FIRST),
    MEMBER(outcome, power.is_elsewhere, "PowerElsewhere", MERGE_FIRST),
    MEMBER(outcome, unqueued_reads, "UnqueuedReads", MERGE_MAX),
    { 0 },
};

/* `dev` and `ino` have no row, since they mean nothing on another host or after a reboot. */
const struct member target_members[] = {
    MEMBER(outcome_target, name, "Name", MERGE_FIRST),
    MEMBER(outcome_target, path, "Path", MERGE_FIRST),
    MEMBER(outcome_target, size_bytes, "Bytes", MERGE_FIRST),
    MEMBER(outcome_target, range_bytes, "RangeBytes", MERGE_SUM),
    MEMBER(outcome_target, identity, "Identity", MERGE_FIRST),
    MEMBER(outcome_target, preparation, "Preparation", MERGE_FIRST),
    MEMBER(outcome_target, preparation_ns, "PreparationNs", MERGE_FIRST),
    MEMBER(outcome_target, stamped, "Stamped", MERGE_FIRST),
    MEMBER(outcome_target, open_loop, "OpenLoop", MERGE_MAX),
    MEMBER(outcome_target, first_late_ns, "FirstLateNs", MERGE_LEAST),
    MEMBER(outcome_target, opens_ns, "OpensNs", MERGE_FIRST),
    MEMBER(outcome_target, active_ns, "ActiveNs", MERGE_MAX),
    MEMBER(outcome_target, last_late_ns, "LastLateNs", MERGE_MAX),
    MEMBER(outcome_target, slowest_end_flush_ns, "SlowestEndFlushNs", MERGE_MAX),
    MEMBER(outcome_target, end_flush_ns, "EndFlushNs", MERGE_MAX),
    MEMBER(outcome_target, passes_left, "PassesLeft", MERGE_MAX),
    MEMBER(outcome_target, passes_ns, "PassesNs", MERGE_MAX),
    MEMBER(outcome_target, burst_period_ns, "BurstPeriodNs", MERGE_FIRST),
    MEMBER(outcome_target, random_arrivals, "RandomArrivals", MERGE_FIRST),
    MEMBER(outcome_target, one_at_a_time, "OneAtATime", MERGE_MAX),
    MEMBER(outcome_target, depth, "Depth", MERGE_SUM),
    MEMBER(outcome_target, depth_asked, "AskedDepth", MERGE_SUM),
    MEMBER(outcome_target, iops_asked, "AskedIops", MERGE_SUM),
    MEMBER(outcome_target, due, "Due", MERGE_SUM),
    MEMBER(outcome_target, backlog, "Backlog", MERGE_SUM),
    MEMBER(outcome_target, queued_earlier, "QueuedEarlier", MERGE_SUM),
    MEMBER(outcome_target, short_transfers, "ShortTransfers", MERGE_SUM),
    MEMBER(outcome_target, verified_bytes, "VerifiedBytes", MERGE_SUM),
    MEMBER(outcome_target, unstamped_sectors, "UnstampedSectors", MERGE_SUM),
    MEMBER(outcome_target, unwritten_share, "UnwrittenShare", MERGE_MAX),
    MEMBER(outcome_target, file_count, "Files", MERGE_SUM),
    MEMBER(outcome_target, starved, "Starved", MERGE_SUM),
    MEMBER(outcome_target, starved_set, "StarvedSet", MERGE_FIRST),
    MEMBER(outcome_target, caches_dropped, "CachesDropped", MERGE_MAX),
    MEMBER(outcome_target, is_guest, "SharesQueue", MERGE_FIRST),
    MEMBER(outcome_target, next_sharer, "NextSharer", MERGE_FIRST),
    MEMBER(outcome_target, times_outages, "TimesOutages", MERGE_MAX),
    MEMBER(outcome_target, first_error, "FirstError", MERGE_FIRST),
    MEMBER(outcome_target, schedule_ns, "ScheduleNs", MERGE_MAX),
    MEMBER(outcome_target, most_per_second, "MostPerSecond", MERGE_FIRST),
    MEMBER(outcome_target, unfed_ns, "UnfedNs", MERGE_MAX),
    { 0 },
};

const struct member outages_members[] = {
    MEMBER(outages, has_dropped, "Incomplete", MERGE_MAX),
    { 0 },
};

const struct member outage_members[] = {
    MEMBER(outage, start_ns, "StartNs", MERGE_FIRST),
    MEMBER(outage, length_ns, "LengthNs", MERGE_FIRST),
    MEMBER(outage, rank, "Rank", MERGE_FIRST),
    MEMBER(outage, has_errors, "Errors", MERGE_FIRST),
    MEMBER(outage, is_open, "Open", MERGE_FIRST),
    { 0 },
};

const struct member range_members[] = {
    MEMBER(effective_range, share, "Share", MERGE_FIRST),
    MEMBER(effective_range, start, "Start", MERGE_FIRST),
    MEMBER(effective_range, length, "Length", MERGE_FIRST),
    { 0 },
};

const struct member thread_members[] = {
    MEMBER(outcome_thread, rank, "Rank", MERGE_FIRST),
    MEMBER(outcome_thread, folded, "Folded", MERGE_FIRST),
    MEMBER(outcome_thread, cpu, "Cpu", MERGE_FIRST),
    MEMBER(outcome_thread, busy_share, "BusyShare", MERGE_FIRST),
    MEMBER(outcome_thread, waits.completion_waits, "CompletionWaits", MERGE_SUM),
    MEMBER(outcome_thread, waits.throttle_waits, "ThrottleWaits", MERGE_SUM),
    MEMBER(outcome_thread, waits.throttle_sleeps, "ThrottleSleeps", MERGE_SUM),
    MEMBER(outcome_thread, waits.submissions, "Submissions", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookasides, "Lookasides", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[0], "Lookasides0", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[1], "Lookasides1", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[2], "Lookasides2", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[3], "Lookasides3", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[4], "Lookasides4", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[5], "Lookasides5", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[6], "Lookasides6", MERGE_SUM),
    MEMBER(outcome_thread, waits.lookaside_completions[7], "Lookasides7", MERGE_SUM),
    MEMBER(outcome_thread, usage.time_ns, "UsageNs", MERGE_SUM),
    MEMBER(outcome_thread, usage.cpu_ns, "CpuNs", MERGE_SUM),
    MEMBER(outcome_thread, usage.user_ns, "UserNs", MERGE_SUM),
    MEMBER(outcome_thread, usage.switches, "Switches", MERGE_SUM),
    MEMBER(outcome_thread, usage.major_faults, "MajorFaults", MERGE_SUM),
    MEMBER(outcome_thread, usage.minor_faults, "MinorFaults", MERGE_SUM),
    QUEUE_CLASS(0),
    QUEUE_CLASS(1),
    QUEUE_CLASS(2),
    QUEUE_CLASS(3),
    QUEUE_CLASS(4),
    QUEUE_CLASS(5),
    QUEUE_CLASS(6),
    QUEUE_CLASS(7),
    { 0 },
};

const struct member row_members[] = {
    MEMBER(outcome_row, target, "For", MERGE_FIRST),
    MEMBER(outcome_row, path, "Path", MERGE_FIRST),
    MEMBER(outcome_row, size_bytes, "Bytes", MERGE_FIRST),
    { 0 },
};

/* tally_merge merges these. The last two are left out of a stored series. */
const struct member tally_members[] = {
    MEMBER(tally, count, "Count", MERGE_FIRST),
    MEMBER(tally, bytes, "Bytes", MERGE_FIRST),
    MEMBER(tally, sum_ns, "SumNs", MERGE_FIRST),
    MEMBER(tally, max_ns, "MaxNs", MERGE_FIRST),
    MEMBER(tally, min_ns, "MinNs", MERGE_FIRST),
    MEMBER(tally, sum_squares, "SumSquares", MERGE_FIRST),
    { 0 },
};

static uint64_t merge_counts(enum merge_rule rule, uint64_t a, uint64_t b)
{
    if (rule == MERGE_SUM)
        return add_capped(a, b);
    return rule == MERGE_MAX ? max_u64(a, b) : least_above_zero(a, b);
}

static double merge_doubles(enum merge_rule rule, double a, double b)
{
    if (rule == MERGE_SUM)
        return a + b;
    return rule == MERGE_LEAST && a > 0 && b > 0 ? fmin(a, b) : fmax(a, b);
}

static void merge_member(const struct member *member, void *into, const void *from)
{
    enum merge_rule rule = member->merge;

    switch (member->type) {
    case MEMBER_U64:
        *(uint64_t *)into = merge_counts(rule, *(uint64_t *)into, *(const uint64_t *)from);
        break;
    case MEMBER_U32:
        *(uint32_t *)into = (uint32_t)min_u64(
            merge_counts(rule, *(uint32_t *)into, *(const uint32_t *)from), UINT32_MAX);
        break;
    case MEMBER_INT:
        *(int *)into = (int)merge_doubles(rule, *(int *)into, *(const int *)from);
        break;
    case MEMBER_BOOL:
        *(bool *)into |= *(const bool *)from;
        break;
    case MEMBER_DOUBLE:
        *(double *)into = merge_doubles(rule, *(double *)into, *(const double *)from);
        break;
    case MEMBER_TEXT:
        break;
    }
}

void members_merge(const struct member *table, void *into, const void *from)
{
    for (const struct member *member = table; member->name; member++)
        if (member->merge != MERGE_FIRST)
            merge_member(member, (char *)into + member->offset,
                         (const char *)from + member->offset);
}
