#include "survey/parts.h"

#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "plan/shape.h"

/* What the load behind a figure must be. */
static const struct figure_def {
    const char *name;
    const char *load;
    bool writes, random, one_at_a_time;
    enum step_kind step; /* the first of a file target's only scenario */
} figures[FIGURE_COUNT] = {
    { "read-latency", "direct random reads of 4 KiB, one at a time", .random = true,
      .one_at_a_time = true },
    { "commit-latency", "direct writes of 4 KiB, one at a time and each flushed", .writes = true,
      .one_at_a_time = true },
    { "read-iops", "direct random reads of 4 KiB", .random = true },
    { "write-iops", "direct random writes of 4 KiB", .writes = true, .random = true },
    { "read-mibps", "direct sequential reads by one thread", .writes = false },
    { "write-mibps", "direct sequential writes by one thread", .writes = true },
    { "depth", "direct random reads of 4 KiB", .random = true },
    { "creates", "one scenario, which creates a file", .step = DO_CREATE },
    { "stats", "one scenario, which looks up a file", .step = DO_STAT },
    { "deletes", "one scenario, which deletes a file", .step = DO_DELETE },
};

const char *figure_name(enum figure_id figure)
{
    return figures[figure].name;
}

struct part part_of(const struct span_spec *span)
{
    static const char *const endings[PART_ROLES] = { "", "-again", "-resized" };

    if (text_starts_with(span->name, "depth-"))
        return (struct part){ FIGURE_DEPTH, PART_MAIN };
    for (enum figure_id figure = 0; figure < FIGURE_COUNT; figure++)
        for (enum part_role role = 0; role < (figure_is_peak(figure) ? PART_ROLES : 1); role++)
            if (text_starts_with(span->name, figures[figure].name) &&
                strcmp(span->name + strlen(figures[figure].name), endings[role]) == 0)
                return (struct part){ figure, role };
    return (struct part){ FIGURE_COUNT, PART_MAIN };
}

unsigned part_depth(const struct span_spec *span)
{
    return (unsigned)(shape_target_threads(span, span->targets) *
                      shape_thread_slots(span, span->targets));
}

static bool has_block_load(const struct span_spec *span, struct part part)
{
    const struct figure_def *def = &figures[part.figure];
    const struct block_spec *block = &span->targets->block;
    bool is_large = figure_is_bandwidth(part.figure);

    return !target_has_scenarios(span->targets) && target_is_direct(span->targets) &&
           span->measure_latency && block->passes == 0 && block->size_count == 0 &&
           block->trim_percent == 0 && block->distribution == DISTRIBUTION_NONE &&
           block->write_percent == (def->writes ? 100 : 0) &&
           block->random_percent == (def->random ? 100 : 0) &&
           block->flush_every == (part.figure == FIGURE_COMMIT_LATENCY) &&
           (is_large ? shape_target_threads(span, span->targets) == 1
                     : part.role == PART_RESIZED || block->block_bytes == 4 * KIB) &&
           (!def->one_at_a_time || part_depth(span) == 1);
}

static bool has_load(const struct span_spec *span, struct part part)
{
    const struct target_spec *target = span->targets;
    const struct files_spec *files = &target->files;

    if (span->target_count != 1 || target_is_open_loop(target) || target->pace.throughput ||
        target->pace.think_ns || throttle_is_set(&target->pace.throttle))
        return false;
    if (!figure_is_of_files(part.figure))
        return has_block_load(span, part);
    return files->scenario_count == 1 && files->scenarios->steps->kind == figures[part.figure].step;
}

bool parts_check(const struct profile *profile, struct error *err)
{
    static const char way_out[] = "With --set Survey=false its time spans run as any others do";

    for (const struct span_spec *span = profile->spans; span < profile->spans + profile->span_count;
         span++) {
        struct part part = part_of(span);

        for (const struct target_spec *target = span->targets;
             target < span->targets + span->target_count; target++)
            if (strcmp(target->place.path, profile->spans->targets->place.path) != 0)
                return error_input(
                    err, "a survey describes one storage, and this names %s and %s. %s",
                    profile->spans->targets->place.path, target->place.path, way_out);
        if (part.figure != FIGURE_COUNT && !has_load(span, part))
            return error_input(err,
                               "in a survey, the time span %s must be %s, timed and at full speed. "
                               "%s",
                               span->name, figures[part.figure].load, way_out);
    }
    return true;
}
