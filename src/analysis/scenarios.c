#include "analysis/scenarios.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

#define HASH_NUMBERS(hash, ...)                                                                    \
    XXH3_64bits_withSeed((const uint64_t[]){ __VA_ARGS__ },                                        \
                         sizeof((const uint64_t[]){ __VA_ARGS__ }), (hash))

static uint64_t hash_set(uint64_t hash, const struct set_spec *set)
{
    hash = XXH3_64bits_withSeed(&set->zipf_exponent, sizeof set->zipf_exponent, hash);
    for (const struct size_range *size = set->sizes; size < set->sizes + set->size_count; size++)
        hash = HASH_NUMBERS(hash, size->least_bytes, size->most_bytes, size->weight);
    return HASH_NUMBERS(hash, set->count, set->existing_percent, set->per_directory,
                        set->is_private, set->order, set->keep_open, set->from_path != NULL);
}

static uint64_t hash_scenario(uint64_t hash, const struct scenario_spec *scenario)
{
    hash = HASH_NUMBERS(hash_text(hash, scenario->name), scenario->weight);
    for (const struct step_spec *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++)
        hash = HASH_NUMBERS(hash, step->kind, step->set, step->to_set, step->pick, step->repeat,
                            step->has_bytes, step->bytes.least_bytes, step->bytes.most_bytes,
                            step->block_bytes, step->at, step->flush, step->method, step->missing,
                            step->stats_entries, step->think_ns);
    return hash;
}

uint64_t scenarios_hash(const struct files_spec *files)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < files->set_count; i++)
        hash = hash_set(hash, &files->sets[i]);
    for (size_t i = 0; i < files->scenario_count; i++)
        if (files->scenarios[i].weight > 0)
            hash = hash_scenario(hash, &files->scenarios[i]);
    return hash;
}

static bool scenario_has_step(const struct scenario_spec *scenario, enum step_kind kind)
{
    for (size_t i = 0; i < scenario->step_count; i++)
        if (scenario->steps[i].kind == kind)
            return true;
    return false;
}

struct tally scenario_tally(const struct outcome_target *seen, const struct scenario_spec *scenario,
                            enum timing timing)
{
    for (const struct op_stats *op = seen->stats.ops; op < seen->stats.ops + seen->stats.count;
         op++)
        if (op_matches(OP_NAMED(scenario->name), op->name, op->traits))
            return op->by[timing].tally;
    return (struct tally){ 0 };
}

bool scenarios_only_copy(const struct files_spec *files)
{
    for (const struct scenario_spec *scenario = files->scenarios;
         scenario < files->scenarios + files->scenario_count; scenario++)
        if (scenario->weight > 0 &&
            (!scenario_has_step(scenario, DO_COPY) || scenario_has_step(scenario, DO_READ) ||
             scenario_has_step(scenario, DO_WRITE)))
            return false;
    return files->scenario_count > 0;
}

bool scenarios_run_once(const struct target_spec *target, uint32_t threads)
{
    const struct files_spec *files = &target->files;

    if (files->scenario_count != 1 || target->block.passes == 0 || files->first_set == NO_SET)
        return false;

    const struct set_spec *set = &files->sets[files->first_set];

    return !set->from_path && set->count <= threads / target->block.passes;
}

bool scenarios_flush_their_writes(const struct files_spec *files)
{
    bool any = false;

    for (const struct scenario_spec *scenario = files->scenarios;
         scenario < files->scenarios + files->scenario_count; scenario++) {
        if (scenario->weight == 0 ||
            !(scenario_issues(scenario, OP_WRITE) || scenario_issues(scenario, OP_COPY)))
            continue;
        if (!scenario_has_step(scenario, DO_FLUSH))
            return false;
        any = true;
    }
    return any;
}

uint64_t scenarios_largest_block(const struct target_spec *target)
{
    uint64_t bytes = target->block.block_bytes;

    for (size_t i = 0; i < target->files.scenario_count; i++)
        for (size_t k = 0; k < target->files.scenarios[i].step_count; k++)
            bytes = max_u64(bytes, target->files.scenarios[i].steps[k].block_bytes);
    return bytes;
}

bool scenarios_write_own_data(const struct files_spec *files)
{
    for (size_t i = 0; i < files->scenario_count; i++)
        if (files->scenarios[i].weight > 0 && scenario_has_step(&files->scenarios[i], DO_WRITE))
            return true;
    return false;
}

/* The mean number of calls that move a size drawn from these ranges; 1 if there are none. */
static double calls_for(const struct size_range *sizes, size_t count, uint64_t block_bytes)
{
    double calls = 0, weights = 0;

    for (const struct size_range *size = sizes; size < sizes + count; size++) {
        double weight = fmax(1, size->weight);

        calls += weight *
                 (double)(divide_up(size->least_bytes, block_bytes) +
                          divide_up(size->most_bytes, block_bytes)) /
                 2;
        weights += weight;
    }
    return count ? calls / weights : 1;
}

/* `set` is that of the step's file. */
static void add_calls(const struct target_spec *target, const struct step_spec *step,
                      const struct set_spec *set, double calls[OP_COUNT])
{
    static const enum operation own_ops[STEP_KIND_COUNT] = {
        [DO_CREATE] = OP_CREATE,
        [DO_OPEN] = OP_OPEN,
        [DO_CLOSE] = OP_COUNT, /* counted with the opening */
        [DO_READ] = OP_READ,
        [DO_WRITE] = OP_WRITE,
        [DO_FLUSH] = OP_FLUSH,
        [DO_FLUSH_DIRECTORY] = OP_FLUSH,
        [DO_COPY] = OP_CREATE,
        [DO_STAT] = OP_STAT,
        [DO_TOUCH] = OP_TOUCH,
        [DO_TRUNCATE] = OP_TRUNCATE,
        [DO_RENAME] = OP_RENAME,
        [DO_DELETE] = OP_DELETE,
        [DO_LIST] = OP_LIST,
        [DO_MAKE_DIRECTORY] = OP_MKDIR,
        [DO_REMOVE_DIRECTORY] = OP_RMDIR,
        [DO_THINK] = OP_COUNT,
    };
    enum operation op = own_ops[step->kind];
    uint64_t block_bytes = step->block_bytes ? step->block_bytes : target->block.block_bytes;
    double times = step->repeat;

    if (op == OP_COUNT)
        return;

    double blocks = step->has_bytes ? calls_for(&step->bytes, 1, block_bytes)
                                    : calls_for(set->sizes, set->size_count, block_bytes);

    calls[op] += operations[op].traits & OPS_TRANSFER ? times * blocks : times;
    if (op == OP_CREATE || op == OP_OPEN)
        calls[OP_CLOSE] += times;
    if (step->kind == DO_COPY && step->method == COPY_KERNEL) {
        calls[OP_COPY] += times;
    } else if (step->kind == DO_COPY) {
        calls[OP_READ] += times * blocks;
        calls[OP_WRITE] += times * blocks;
    }
    if (step->kind == DO_COPY && step->set != NO_SET && !set->keep_open) {
        calls[OP_OPEN] += times;
        calls[OP_CLOSE] += times;
    }
    if (step->stats_entries)
        calls[OP_STAT] +=
            times * (double)min_u64(set->per_directory, set->count) * set->existing_percent / 100;
}

void scenario_estimate_calls(const struct target_spec *target, const struct scenario_spec *scenario,
                             double calls[OP_COUNT])
{
    /* A copy has the size of its source, so it takes that one's set. */
    uint32_t *set_of_pick = memory_zeroed(scenario->pick_count + 1, sizeof *set_of_pick);

    memset(calls, 0, OP_COUNT * sizeof *calls);
    for (const struct step_spec *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++) {
        uint32_t *set = &set_of_pick[min_u64(step->pick, scenario->pick_count)];

        if (step->set != NO_SET)
            *set = step->set;
        set_of_pick[min_u64(step->new_pick, scenario->pick_count)] = *set;
        add_calls(target, step, &target->files.sets[*set], calls);
    }
    free(set_of_pick);
}

bool scenario_rereads(const struct target_spec *target, const struct scenario_spec *scenario,
                      uint64_t runs)
{
    const struct files_spec *files = &target->files;

    for (const struct step_spec *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++) {
        if (step->kind != DO_READ)
            continue;

        const struct set_spec *set = &files->sets[step->file_set];
        double file_bytes = calls_for(set->sizes, set->size_count, 1);
        double step_bytes = step->has_bytes ? calls_for(&step->bytes, 1, 1) : file_bytes;

        if (set->from_path ||
            (target->access.drop_cache && set_goes_in_passes(files, set, target->block.passes)) ||
            (double)runs * step->repeat * fmin(step_bytes, file_bytes) <=
                2 * file_bytes * set->count)
            return false;
    }
    return scenario_has_step(scenario, DO_READ) && !scenario_has_step(scenario, DO_COPY);
}
