#include "store/outages.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/check_outage.h"
#include "base/clock.h"

static void write_outage(struct xml_writer *writer, const struct outcome *outcome,
                         const char *target, const struct outage *outage, bool names_rank)
{
    xml_open(writer, "Outage");
    xml_attribute(writer, "For", "%s", target);
    if (names_rank)
        xml_attribute(writer, "Rank", "%" PRIu32, outage->rank);
    xml_attribute(writer, "Start", "%.6f", outage_start_ns(outcome, outage) / (double)NS_PER_S);
    xml_attribute(writer, "Seconds", "%.6f", (double)outage->length_ns / (double)NS_PER_S);
    xml_attribute(writer, "Cause", "%s", outage->has_errors ? "errors" : "stall");
    if (outage->is_open)
        xml_attribute(writer, "Open", "true");
    xml_close(writer);
}

void outages_write(struct xml_writer *writer, const struct outcome *outcome, bool names_ranks)
{
    char *words = outages_in_words(outcome, names_ranks);
    uint64_t errors = 0, longest_ns = 0;

    if (!words)
        return;
    for (const struct outcome_target *target = outcome->targets;
         target < outcome->targets + outcome->target_count; target++) {
        errors += io_stats_errors(&target->stats);
        for (uint32_t i = 0; target->outages && i < target->outages->count; i++) {
            write_outage(writer, outcome, target->name, &target->outages->items[i], names_ranks);
            longest_ns = max_u64(longest_ns, target->outages->items[i].length_ns);
        }
    }
    xml_open(writer, "OutageNote");
    xml_attribute(writer, "Seconds", "%.6f", (double)longest_ns / (double)NS_PER_S);
    xml_attribute(writer, "Errors", "%" PRIu64, errors);
    xml_text(writer, "%s", words);
    xml_close(writer);
    free(words);
}
