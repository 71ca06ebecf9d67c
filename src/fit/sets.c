#include "fit/sets.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "workload/files/set.h"

enum {
    MOST_OPEN_FILES = 16,
    MOST_FILES = 500000, /* more would need more descriptors than a process usually has */
    MOST_FILE_SIZES = 4,
    LEAST_FILES_OF_A_SIZE = 30,
    DRAWN_FILES = 8192,
    ENTRY_BYTES = 32, /* of a name in a listing */
    LONGEST_RUN_S = 60,
};

/* What the scenarios do to a set, over the length of the trace. */
struct set_use_sum {
    double made, removed, renamed, picked; /* the last, of files that must be there */
    double appends, transfers, lists;
    double grown_bytes;
    uint64_t largest_bytes; /* that one step moves */
};

static struct set_use_sum sum_uses(const struct model_files *files, size_t set)
{
    struct set_use_sum sum = { 0 };
    bool is_cut_back = false;

    for (size_t i = 0; i < files->scenario_count; i++) {
        const struct model_scenario *scenario = &files->scenarios[i];
        unsigned seen_files = 0;

        for (const struct model_step *step = scenario->steps;
             step < scenario->steps + scenario->step_count; step++) {
            bool makes = step->op == FIT_CREATE || step->op == FIT_MAKE_DIRECTORY;
            bool picks = step->file < 0 || !(seen_files >> step->file & 1);
            double calls = scenario->count * step->calls;

            if (step->set != (int)set || step->op == FIT_MISS)
                continue;
            seen_files |= step->file < 0 ? 0 : 1U << step->file;
            sum.made += makes ? calls : 0;
            sum.picked += (picks && !makes) || step->replaces ? calls : 0;
            sum.renamed += step->op == FIT_RENAME ? calls : 0;
            sum.lists += step->op == FIT_LIST ? calls : 0;
            is_cut_back |= step->op == FIT_TRUNCATE;
            if (step->op == FIT_DELETE || step->op == FIT_REMOVE_DIRECTORY || step->replaces)
                sum.removed += calls;
            if (step->op <= FIT_WRITE) {
                sum.transfers += calls;
                sum.appends += step->place == AT_END ? calls : 0;
                if (step->place == AT_END && files->sets[set].kind <= SET_OPENED)
                    sum.grown_bytes += calls * (double)step->bytes;
                sum.largest_bytes = max_u64(
                    sum.largest_bytes, step->bytes * (step->place == AT_NEXT ? step->repeat : 1));
            }
        }
    }
    if (is_cut_back)
        sum.grown_bytes = 0;
    return sum;
}

/* A lookup of a missing name needs some set, and a flush of a directory some file. */
static void give_sets_to_all_steps(struct model_files *files)
{
    for (size_t i = 0; i < files->scenario_count; i++) {
        struct model_scenario *scenario = &files->scenarios[i];
        bool has_file = false;

        for (struct model_step *step = scenario->steps;
             step < scenario->steps + scenario->step_count; step++) {
            if (step->set == NO_MODEL_SET && (step->op == FIT_MISS || !has_file)) {
                size_t set = 0;

                while (set < files->set_count && step->op != FIT_MISS &&
                       files->sets[set].kind > SET_OPENED)
                    set++;
                if (set == files->set_count)
                    *ARRAY_APPEND(files->sets, files->set_count) =
                        (struct model_set){ .kind = SET_OPENED, .role = step->role };
                step->set = (int)set;
            }
            has_file |= step->op != FIT_MISS;
        }
    }
}

/* ---- Whole files ---- */

/* The sizes that a run will give to the first files of a set. */
struct drawn_sizes {
    uint64_t bytes[DRAWN_FILES];
    size_t count;
    double mean_bytes;
};

static void draw_sizes(struct drawn_sizes *drawn, struct model_set *set)
{
    struct size_range ranges[SIZE_CLASSES];
    struct set_spec spec = { .name = set->name,
                             .sizes = ranges,
                             .size_count = set->sizes.class_count };
    const struct file_set files = { .spec = &spec, .unit_bytes = 1 };

    for (size_t i = 0; i < spec.size_count; i++)
        ranges[i] = model_size_range(&set->sizes, i);
    drawn->count = min_u64(set->count, DRAWN_FILES);
    drawn->mean_bytes = 0;
    for (uint32_t i = 0; i < drawn->count; i++) {
        drawn->bytes[i] = set_size_of(&files, i);
        drawn->mean_bytes += (double)drawn->bytes[i] / (double)drawn->count;
    }
}

/* Sizes are drawn by chance, but always the same ones. So a small set, whose bytes would be a
 * matter of luck, is stretched until it holds the right amount. */
static void correct_luck(struct model_set *set, struct drawn_sizes *drawn)
{
    double wanted_bytes = size_mix_bytes(&set->sizes) / size_mix_count(&set->sizes);

    draw_sizes(drawn, set);
    if (set->count > DRAWN_FILES || drawn->mean_bytes == 0)
        return;
    size_mix_stretch(&set->sizes, wanted_bytes / drawn->mean_bytes);
    draw_sizes(drawn, set);
}

static double mean_calls(const struct drawn_sizes *sizes, uint64_t block_bytes)
{
    double calls = 0;

    for (size_t i = 0; i < sizes->count; i++)
        calls += (double)divide_up(sizes->bytes[i], block_bytes);
    return calls / (double)sizes->count;
}

/* The block size that gives the program's number of calls. A plain one is preferred: the default,
 * then the program's own largest call. One that writes in pieces of any size needs another. */
static uint64_t block_for(const struct drawn_sizes *sizes, double calls, uint64_t largest_bytes)
{
    const uint64_t plain[] = { MODEL_USUAL_BLOCK_BYTES, round_up(largest_bytes, KIB),
                               largest_bytes };
    uint64_t low = 1, high = 1;

    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (fabs(mean_calls(sizes, plain[i]) - calls) <= 0.03 * calls)
            return plain[i];
    for (size_t i = 0; i < sizes->count; i++)
        high = min_u64(max_u64(high, sizes->bytes[i]), CENSUS_MOST_BYTES);
    while (low < high) {
        uint64_t middle = (low + high + 1) / 2;

        if (mean_calls(sizes, middle) >= calls)
            low = middle;
        else
            high = middle - 1;
    }
    return high;
}

static void settle_sizes(struct model_files *files, size_t number)
{
    struct model_set *set = &files->sets[number];

    if (set->sizes.class_count == 0)
        return;

    struct drawn_sizes *drawn = memory_zeroed(1, sizeof *drawn);

    size_mix_drop_rare(&set->sizes,
                       fmin(fmax(LEAST_FILES_OF_A_SIZE / (double)set->count, 0.01), 1));
    size_mix_reduce(&set->sizes, MOST_FILE_SIZES);
    correct_luck(set, drawn);
    for (size_t i = 0; i < files->scenario_count; i++) {
        for (size_t j = 0; j < files->scenarios[i].step_count; j++) {
            struct model_step *step = &files->scenarios[i].steps[j];

            if (step->block_bytes == 0 || step->set != (int)number)
                continue;
            step->block_bytes = block_for(drawn, step->calls, step->block_bytes);
            step->calls = mean_calls(drawn, step->block_bytes);
            step->moved_bytes = drawn->mean_bytes;
        }
    }
    free(drawn);
}

/* ---- Counts ---- */

static void fit_kept(struct model_set *set, const struct model_target *target,
                     const struct role *role, struct set_use_sum uses)
{
    const struct family *counts = &role->counts;
    double files = fmax(counts->data_files * family_distinct_share(counts), 1);
    double bytes = counts->touched_bytes * family_distinct_share(counts);
    bool is_streamed = role->behaviour.use != USE_DATA;

    set->is_private = is_streamed && target->threads > 1 && files >= target->threads;
    set->count = set->is_private ? target->threads
                 : is_streamed   ? 1
                                 : (uint64_t)fmin(files, MOST_OPEN_FILES);
    bytes /= role->behaviour.use == USE_LOG ? files : (double)set->count;
    if (uses.appends == uses.transfers)
        bytes = 0;
    bytes = fmin(fmax(bytes, fmax(2 * (double)uses.largest_bytes, 1)), 0x1p44);
    size_mix_add(&set->sizes, size_round_file((uint64_t)bytes), 1);
}

/* For a set that no step moves whole. */
static void fit_plain_size(struct model_set *set, const struct role *role, struct set_use_sum uses)
{
    double bytes = role->counts.touched_bytes / fmax(role->counts.data_files, 1);

    if (set->sizes.class_count == 0 && uses.picked > 0 && uses.transfers > 0)
        size_mix_add(&set->sizes,
                     round_up((uint64_t)fmin(fmax(bytes, (double)uses.largest_bytes), 0x1p44), KIB),
                     1);
}

static void fit_opened(struct model_set *set, const struct model_target *target,
                       const struct role *role, struct set_use_sum uses)
{
    const struct family *counts = &role->counts;
    const struct op_sum *lists = &counts->ops[FIT_LIST];
    double files = counts->files * family_distinct_share(counts) + counts->directories;

    files = fmin(files, uses.picked);
    if (uses.lists > 0) {
        double entries = fmin(fmax(lists->bytes / lists->count / ENTRY_BYTES, 2), MOST_FILES);

        set->per_directory = (uint64_t)entries;
        files = fmin(fmax(files, entries), 100 * floor(entries));
    }
    /* A few files cannot have a mix of sizes. */
    if (set->sizes.class_count > 1)
        files = fmax(files, 100);
    set->count = (uint64_t)fmin(fmax(files, 2.0 * target->threads - 1), MOST_FILES);
}

/* A run that is longer or faster than the trace must not use up the files or the free names. */
static void fit_pool(struct model_set *set, const struct model_target *target,
                     const struct role *role, struct set_use_sum uses, double run_share)
{
    enum { SAFE_LOAD = 25, LEAST_LOAD = 4, CHEAP_FILES = 2000, ROOM_FOR_A_THREAD = 8 };
    double drift = fabs(uses.made - uses.removed) * run_share;
    double margin = ROOM_FOR_A_THREAD * (double)target->threads;
    double reserve = fmin(drift * SAFE_LOAD, fmax(drift * LEAST_LOAD, CHEAP_FILES));
    double existing = 0, free_names = uses.made + uses.renamed > 0 ? 4 * margin : 0;

    if (uses.picked > 0)
        existing = fmax(role->counts.old_files * family_distinct_share(&role->counts), 4 * margin);
    *(uses.made > uses.removed ? &free_names : &existing) += reserve;
    existing = fmin(ceil(existing), MOST_FILES);
    free_names = fmin(ceil(free_names), MOST_FILES);
    set->existing_percent =
        free_names == 0 ? 100 : (unsigned)fmin(ceil(100 * existing / (existing + free_names)), 99);
    set->count = (uint64_t)fmin(
        ceil(fmax(existing + free_names,
                  free_names > 0 ? 100 * (free_names + 1) / (100 - set->existing_percent) : 0)),
        MOST_FILES);
}

/* ---- The length of the run ---- */

/* A program that mostly makes files, as an unpacker does, has an amount of work and no steady
 * state. Its passes go over the set that is picked first, so the Create must come first. */
static bool end_with_names(struct model *model)
{
    struct model_files *files = &model->targets[0].files;

    if (model->target_count > 1 || model->targets[0].is_block)
        return false;

    struct model_scenario *first = files->scenarios;
    size_t lead = 0;

    while (lead < first->step_count && first->steps[lead].file < 0)
        lead++;
    if (lead == first->step_count || first->steps[lead].op != FIT_CREATE)
        return false;

    struct set_use_sum uses = sum_uses(files, (size_t)first->steps[lead].set);

    if (uses.picked + uses.removed + uses.renamed > 0 || uses.made < 0.2 * model->targets[0].pieces)
        return false;

    struct model_step *steps = memory_copy(first->steps, first->step_count, sizeof *steps);

    for (size_t i = 0; i < first->step_count; i++)
        first->steps[i] = steps[(i + lead) % first->step_count];
    free(steps);
    return files->ends_with_names = true;
}

static bool drifts_fast(const struct model *model)
{
    for (size_t i = 0; i < model->target_count; i++) {
        const struct model_files *files = &model->targets[i].files;

        for (size_t set = 0; set < files->set_count; set++) {
            struct set_use_sum uses = sum_uses(files, set);

            if (fabs(uses.made - uses.removed) > 200 * model->study->seconds ||
                uses.grown_bytes > 50e6 * model->study->seconds)
                return true;
        }
    }
    return false;
}

static void fit_set(struct model *model, struct model_target *target, size_t number,
                    double run_share)
{
    static const char *const suffixes[] = { [SET_KEPT_OPEN] = "-file",
                                            [SET_OPENED] = "-set",
                                            [SET_POOL] = "-pool",
                                            [SET_SCRATCH] = "-scratch",
                                            [SET_DIRECTORIES] = "-made" };
    struct model_files *files = &target->files;
    struct model_set *set = &files->sets[number];
    const struct role *role = &model->study->roles[set->role];
    struct set_use_sum uses = sum_uses(files, number);

    model_name(model, set->name, role->word, suffixes[set->kind]);
    set->existing_percent = 100;
    files->grown_bytes += uses.grown_bytes * run_share;
    if (set->kind == SET_KEPT_OPEN) {
        fit_kept(set, target, role, uses);
        return;
    }
    fit_plain_size(set, role, uses);
    if (set->kind == SET_OPENED) {
        fit_opened(set, target, role, uses);
    } else if (files->ends_with_names && files->scenarios->steps->set == (int)number) {
        set->existing_percent = 0;
        set->count = (uint64_t)fmin(ceil(uses.made * run_share), MOST_FILES);
    } else if (set->kind == SET_SCRATCH) {
        set->existing_percent = 0;
        set->count = set->sizes.class_count > 1 ? 1000 : 4 * (uint64_t)target->threads;
    } else {
        fit_pool(set, target, role, uses, run_share);
    }
    settle_sizes(files, number);
}

void sets_fit(struct model *model)
{
    double seconds = model->study->seconds, run_s = model->warmup_s + model->duration_s;

    for (size_t i = 0; i < model->target_count; i++)
        give_sets_to_all_steps(&model->targets[i].files);
    if (model->target_count > 0 && end_with_names(model)) {
        model->warmup_s = model->duration_s = 0;
        run_s = fmin(seconds, LONGEST_RUN_S);
    } else if (drifts_fast(model)) {
        model->warmup_s = 0;
        run_s = model->duration_s = (unsigned)fmin(ceil(fmax(seconds, 1)), model->duration_s);
    }
    for (size_t number = 0; number < model->target_count; number++) {
        struct model_target *target = &model->targets[number];

        for (size_t i = 0; i < target->files.set_count; i++)
            fit_set(model, target, i, seconds > 0 ? run_s / seconds : 1);
    }
}
