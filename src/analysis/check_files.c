#include "analysis/check_files.h"

#include <math.h>

#include "analysis/scenarios.h"

#define STARVED_SHARE 0.01
#define STANDARD_ERRORS 4.5

/* A rare scenario can starve every time, and still stay below the share that counts for all. */
static const struct scenario_spec *find_starved_out(const struct checked_target *target,
                                                    double begun)
{
    const struct files_spec *files = &target->spec->files;
    double weights = 0;

    for (size_t i = 0; i < files->scenario_count; i++)
        weights += files->scenarios[i].weight;
    for (const struct scenario_spec *scenario = files->scenarios;
         scenario < files->scenarios + files->scenario_count; scenario++) {
        double expected = begun * scenario->weight / weights;
        double missing = expected -
                         (double)scenario_tally(target->seen, scenario, TIMING_SERVICE).count -
                         (double)scenario_tally(target->seen, scenario, TIMING_LATE_SERVICE).count;

        if (fmin(missing, (double)target->seen->starved) >
            fmax(expected / 2, STANDARD_ERRORS * sqrt(expected)))
            return scenario;
    }
    return NULL;
}

struct finding check_fileset(const struct checked_target *target)
{
    static const char remedy[] =
        "so this is not the mix that was asked for. Raise the set's Count, change its Existing, or "
        "weigh the scenarios so that they create as many files as they delete.";
    const struct outcome_target *seen = target->seen;
    const char *set = seen->starved_set ? seen->starved_set : "that they use";
    double begun = (double)seen->starved + (double)outcome_requests(seen);

    if (!target_has_scenarios(target->spec))
        return DOES_NOT_APPLY;
    if (seen->starved == 0)
        return finding_of(CHECK_OK, "Every scenario found the files that it needed.");
    if ((double)seen->starved > STARVED_SHARE * begun)
        return finding_of(CHECK_INVALID,
                          "%s of the scenarios (%s) found no file or free name in the set %s, %s",
                          share_text((double)seen->starved / begun).text,
                          units_count(seen->starved).text, set, remedy);
    if (target->spec->block.passes > 0)
        return finding_of(CHECK_INVALID,
                          "The Passes were not done in full: %s of the scenarios found no file or "
                          "free name in the set %s. Raise its Count, or change its Existing.",
                          units_count(seen->starved).text, set);

    const struct scenario_spec *starved_out = find_starved_out(target, begun);

    if (starved_out)
        return finding_of(CHECK_INVALID,
                          "The scenario %s ran less than half as often as its weight asks, while "
                          "%s scenarios found no file or free name in the set %s, %s",
                          starved_out->name, units_count(seen->starved).text, set, remedy);
    return finding_of(CHECK_OK, "Only %s of %s scenarios found no file or free name in the set %s.",
                      units_count(seen->starved).text, units_count((uint64_t)begun).text, set);
}
