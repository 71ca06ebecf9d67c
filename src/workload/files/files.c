#include "workload/files/files.h"

#include <stdlib.h>

#include "base/memory.h"

uint64_t files_request_bytes(const struct files_spec *spec, uint64_t block_bytes)
{
    uint64_t most_bytes = 0;

    for (size_t i = 0; i < spec->scenario_count; i++) {
        const struct scenario_spec *scenario = &spec->scenarios[i];

        for (const struct step_spec *step = scenario->steps;
             scenario->weight > 0 && step < scenario->steps + scenario->step_count; step++) {
            uint64_t bytes = step->block_bytes ? step->block_bytes : block_bytes;

            if (step->kind == DO_READ || step->kind == DO_WRITE ||
                (step->kind == DO_COPY && step->method == COPY_READ_WRITE))
                most_bytes = max_u64(
                    most_bytes, step->has_bytes ? min_u64(bytes, step->bytes.most_bytes) : bytes);
        }
    }
    return most_bytes;
}

static void list_operations(struct files_workload *files)
{
    const struct files_spec *spec = files->spec;

    files->base.op_count = OP_COUNT + (uint32_t)spec->scenario_count;
    files->base.ops = files->ops = memory_zeroed(files->base.op_count, sizeof *files->ops);
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (spec->ops >> op & 1)
            files->ops[op].desc =
                (struct op_desc){ operations[op].name,
                                  operations[op].traits & ~(unsigned)OPS_PRIMARY };
    for (size_t i = 0; i < spec->scenario_count; i++)
        if (spec->scenarios[i].weight > 0)
            files->ops[OP_COUNT + i].desc =
                (struct op_desc){ spec->scenarios[i].name, OPS_PRIMARY | OPS_SCENARIO };
}

/* Of the first step that picks, in the scenarios that run. */
static bool first_pick_takes_free_name(const struct files_spec *spec)
{
    for (const struct scenario_spec *scenario = spec->scenarios;
         scenario < spec->scenarios + spec->scenario_count; scenario++)
        for (size_t i = 0; scenario->weight > 0 && i < scenario->step_count; i++)
            if (step_picks(&scenario->steps[i]))
                return step_takes_free_name(&scenario->steps[i]);
    return false;
}

/* Of equal weights, the one that is stated first comes last. */
static void sort_scenarios(struct files_workload *files)
{
    const struct scenario_spec *scenarios = files->spec->scenarios;
    uint8_t *order = files->lightest_first;

    for (size_t i = 0; i < files->spec->scenario_count; i++) {
        size_t at = i;

        for (; at > 0 && scenarios[order[at - 1]].weight >= scenarios[i].weight; at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)i;
    }
}

bool files_workload_init(struct files_workload *files, struct error *err)
{
    const struct files_spec *spec = files->spec;
    uint64_t unit_bytes = 1;

    list_operations(files);
    sort_scenarios(files);
    files->base.finite = files->passes > 0;
    files->passes_take_free_names = first_pick_takes_free_name(spec);
    files->starved_set = NO_SET;
    files->populations = memory_zeroed(spec->set_count, sizeof *files->populations);
    for (size_t i = 0; i < spec->set_count; i++) {
        struct population *population = &files->populations[i];

        if (!files->sets[i].leaf_fds)
            continue;
        if (!population_init(population, &files->sets[i], files->verifies,
                             rng_derive(files->order_key, i), rng_derive(files->hot_key, i), err))
            return false;
        files->file_count += population->start_files;
        files->base.range_bytes += population->start_bytes;
        unit_bytes = max_u64(unit_bytes, files->sets[i].unit_bytes);
    }
    files->base.request_bytes = round_up(files_request_bytes(spec, files->block_bytes), unit_bytes);
    return true;
}

void files_workload_free(struct files_workload *files)
{
    for (size_t i = 0; files->populations && i < files->spec->set_count; i++)
        population_free(&files->populations[i]);
    free(files->populations);
    free(files->ops);
}
