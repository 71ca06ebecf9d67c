/* Checks that the run did all that its profile describes, without a break. */
#include <math.h>

#include "analysis/check_rules.h"

struct finding check_idle(const struct checked_target *target)
{
    struct tally outstanding = outcome_outstanding(target->seen);
    const struct target_spec *spec = target->spec;

    if (outcome_requests(target->seen) > 0)
        return DOES_NOT_APPLY;
    if (target->run->outcome->end != END_COMPLETE)
        return finding_of(CHECK_SUSPECT, "The run ended before the target had completed any I/O.");
    if (outstanding.count > 0)
        return finding_of(
            CHECK_SUSPECT,
            "Nothing completed in the window: %s still out at its end, and the slowest took at "
            "least %s. The storage stalled, or the window is too short for it.",
            outstanding.count == 1 ? "a request was" : "requests were",
            units_time((double)outstanding.max_ns).text);
    if (spec->block.passes > 0 && target->seen->passes_left == 0)
        return finding_of(CHECK_INVALID, "The target did no I/O in the window, because its Passes "
                                         "ended in the warm-up. Set Warmup to 0.");
    if (spec->pace.rate_count > 0 || spec->pace.users > 0 || spec->pace.throughput > 0 ||
        spec->pace.burst_size > 0)
        return finding_of(CHECK_INVALID,
                          "The target did no I/O in the window, because none fell due there. Run "
                          "for longer than the time between its I/Os.");
    return finding_of(CHECK_INVALID,
                      "The target did no I/O in the window, because no thread got round to it. Run "
                      "for longer, or give it more weight or a thread of its own.");
}

struct finding check_passes(const struct checked_target *target)
{
    double done = 1 - target->seen->passes_left;

    if (target->spec->block.passes == 0)
        return DOES_NOT_APPLY;
    if (target->seen->passes_left == 0)
        return finding_of(CHECK_OK, "The Passes were finished.");
    /* Rounded down, so that unfinished work never reads as 100%. */
    return finding_of(CHECK_INVALID, "The run ended with only %s of its Passes done.%s",
                      share_text(done < 0.1 ? done : floor(done * 100) / 100).text,
                      target->run->outcome->end == END_COMPLETE
                          ? " Leave out Duration (-d), so that they can finish."
                          : "");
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
        return finding_of(CHECK_OK, "%s were verified.", units_size(seen->verified_bytes).text);
    if (target->run->outcome->end != END_COMPLETE)
        return finding_of(CHECK_NOT_CHECKED, "The run ended before its data was verified.");
    return finding_of(CHECK_INVALID, "Verify checked nothing. Write the range with Verify first.");
}

struct finding check_paused(const struct subject *run)
{
    if (run->outcome->paused_ns == 0)
        return finding_of(CHECK_OK, "This process ran without a break.");
    return finding_of(
        CHECK_INVALID,
        "This process was stopped for up to %s, by a signal, a debugger or a frozen container or "
        "machine. That time counts as the storage's latency. Repeat the run.",
        units_time((double)run->outcome->paused_ns).text);
}
