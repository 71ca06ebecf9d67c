#include "analysis/check_outage.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"

struct finding check_outage(const struct checked_target *target)
{
    const struct outage *open = outages_open(target->seen->outages);

    /* A run that an error has ended says so itself. */
    if (!target->seen->outages || target->run->outcome->end == END_FAILED)
        return DOES_NOT_APPLY;
    if (!open)
        return finding_of(CHECK_OK, "The target came back after every outage.");
    return finding_of(CHECK_SUSPECT,
                      "The run ended %s into an outage, so it is not known whether or when the "
                      "target came back. Run for longer.",
                      units_time((double)open->length_ns).text);
}

char *outages_in_words(const struct outcome *outcome, bool names_ranks)
{
    const struct outcome_target *worst = NULL;
    const struct outage *longest = NULL;
    uint64_t count = 0, errors = 0;
    bool has_dropped = false, has_open = false;

    for (const struct outcome_target *target = outcome->targets;
         target < outcome->targets + outcome->target_count; target++) {
        const struct outage *own = outages_longest(target->outages);

        errors += io_stats_errors(&target->stats);
        if (!own)
            continue;
        count += target->outages->count;
        has_dropped |= target->outages->has_dropped;
        has_open |= outages_open(target->outages) != NULL;
        if (!longest || own->length_ns > longest->length_ns) {
            longest = own;
            worst = target;
        }
    }
    if (!longest)
        return NULL;

    double start_ns = outage_start_ns(outcome, longest);
    char *text = count == 1 ? text_copy("There was one outage, of ")
                            : text_format("There were %s%s outages, the longest of ",
                                          has_dropped ? "more than " : "", units_count(count).text);

    text_append(&text, "%s%s", longest->is_open ? "at least " : "",
                units_time((double)longest->length_ns).text);
    if (outcome->target_count > 1)
        text_append(&text, " on %s", worst->path);
    if (names_ranks)
        text_append(&text, " at rank %" PRIu32, longest->rank);
    text_append(&text, ". It began %s %s the measurement.", units_time(fabs(start_ns)).text,
                start_ns < 0 ? "before" : "into");
    if (errors > 0)
        text_append(&text, " %s %s failed.", units_count(errors).text,
                    errors == 1 ? "request" : "requests");
    else
        text_append(&text, " Requests waited, and none failed.");
    if (has_open)
        text_append(&text, " %s was not over yet.", count == 1 ? "The outage" : "An outage");
    if (outcome->paused_ns > 0)
        text_append(&text, " This process was paused, which looks the same as an outage.");
    return text;
}
