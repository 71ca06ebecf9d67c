#include "fit/scenarios.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "fit/sets.h"
#include "fit/steps.h"

/* These keep a profile short, and its sets and scenarios within a target's limits. */
enum { MOST_SEQUENCES = 6, MOST_SEQUENCE_STEPS = 80, MOST_SINGLES = 12, MOST_SINGLE_SIZES = 2 };
enum { MOST_PARTS = 3, MOST_SETS = 48 };

/* Of any one operation, a smaller share is left out. */
#define LEAST_SHARE 0.03

#define NO_TARGET SIZE_MAX

struct fitter {
    struct model *model;
    const bool *is_block;
    size_t first_target;
    size_t target_of[MOST_ROLES];
    size_t rest_target;                            /* for roles that no sequence has */
    struct op_load done[MOST_ROLES][FIT_OP_COUNT]; /* by the scenarios so far */
};

/* ---- Parts ---- */

static size_t add_target(struct fitter *fitter, const char *word)
{
    struct model *model = fitter->model;
    struct model_target *target = ARRAY_APPEND(model->targets, model->target_count);

    model_name(model, target->name, word, "");
    return model->target_count - 1;
}

static size_t rest_target(struct fitter *fitter)
{
    struct model *model = fitter->model;

    if (fitter->rest_target == NO_TARGET)
        fitter->rest_target = add_target(fitter, model->target_count > 0 ? "rest" : "program");
    return fitter->rest_target;
}

/* A program that does one thing at a time is one target, so that its parts keep their proportions
 * at any speed. Otherwise, sequences with different files are targets of their own. */
static size_t target_for(struct fitter *fitter, const struct sequence *sequence)
{
    const struct study *study = fitter->model->study;
    const struct sequence_step *mark = sequence->steps;

    while (!mark->is_mark)
        mark++;
    if (study->is_serial || study->roles[mark->role].behaviour.use == USE_FOLDERS)
        return rest_target(fitter);
    if (fitter->target_of[mark->role] == NO_TARGET)
        fitter->target_of[mark->role] =
            fitter->model->target_count - fitter->first_target < MOST_PARTS
                ? add_target(fitter, study->roles[mark->role].word)
                : rest_target(fitter);
    return fitter->target_of[mark->role];
}

/* ---- Names ---- */

static const char *word_for(const struct study *study, const struct model_scenario *scenario)
{
    unsigned ops = 0;
    bool commits = false, has_log = false;

    for (size_t i = 0; i < study->role_count; i++)
        has_log |= study->roles[i].behaviour.use == USE_LOG;
    for (size_t i = 0; i < scenario->step_count; i++) {
        const struct model_step *step = &scenario->steps[i];
        enum file_use use = study->roles[step->role].behaviour.use;

        ops |= 1U << step->op;
        commits |= (step->op == FIT_FLUSH || step->op == FIT_DURABLE) &&
                   (use == USE_LOG || use == USE_JOURNAL || (use_stays_open(use) && !has_log));
    }
    if (commits)
        return "transaction";
    if (ops & 1U << FIT_CREATE)
        return ops & 1U << FIT_DELETE ? "scratch" : ops & 1U << FIT_RENAME ? "save" : "store";
    if (ops & 1U << FIT_DELETE)
        return "remove";
    if (ops & 1U << FIT_RENAME)
        return "move";
    if (ops & 1U << FIT_OPEN)
        return ops & 1U << FIT_WRITE ? "update" : ops & 1U << FIT_READ ? "fetch" : "visit";
    if (ops & (1U << FIT_MAKE_DIRECTORY | 1U << FIT_REMOVE_DIRECTORY))
        return ops & 1U << FIT_MAKE_DIRECTORY ? "make-folder" : "remove-folder";
    return ops & 1U << FIT_WRITE ? "checkpoint" : "settle";
}

static void name_single(const struct model *model, struct model_scenario *scenario)
{
    const struct model_step *step = scenario->steps;
    char *word = text_format("%s-%s", model->study->roles[step->role].word, fit_op_names[step->op]);

    for (char *space = word; (space = strchr(space, ' '));)
        *space = '-';
    model_name(model, scenario->name, word, "");
    free(word);
}

/* ---- Sequences ---- */

static void book(struct fitter *fitter, const struct model_files *files,
                 const struct model_scenario *scenario)
{
    for (const struct model_step *step = scenario->steps;
         step < scenario->steps + scenario->step_count; step++) {
        struct op_load *done = &fitter->done[step->role][step->op];
        const struct size_mix *sizes = step->block_bytes ? &files->sets[step->set].sizes : NULL;

        done->count += scenario->count * step->calls;
        done->bytes += scenario->count *
                       (sizes ? size_mix_bytes(sizes) / size_mix_count(sizes) : step->moved_bytes);
    }
}

static void add_sequence(struct fitter *fitter, const struct sequence *sequence)
{
    struct model *model = fitter->model;
    size_t target = target_for(fitter, sequence);
    struct model_files *files = &model->targets[target].files;
    size_t first = files->scenario_count;

    steps_add_sequence(model, files, sequence);
    for (size_t i = first; i < files->scenario_count; i++) {
        model_name(model, files->scenarios[i].name,
                   i == first ? word_for(model->study, &files->scenarios[i])
                              : files->scenarios[first].name,
                   i == first ? "" : "-large");
        book(fitter, files, &files->scenarios[i]);
    }
}

static void add_sequences(struct fitter *fitter)
{
    const struct model *model = fitter->model;
    struct sequences found = sequences_find(model->study, fitter->is_block);
    double *importance = memory_zeroed(found.count + 1, sizeof *importance);
    size_t steps = 0;

    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].episodes >= 3 &&
            steps_count_episodes(model->study, &found.items[i]) >= model->least_count)
            importance[i] = steps_importance(model, &found.items[i]);
    for (size_t taken = 0; taken < MOST_SEQUENCES;) {
        size_t best = found.count;

        /* The commonest goes first, and names its target. */
        for (size_t i = 0; i < found.count; i++)
            if (importance[i] >= LEAST_SHARE &&
                (best == found.count || importance[i] * sqrt(found.items[i].episodes) >
                                            importance[best] * sqrt(found.items[best].episodes)))
                best = i;
        if (best == found.count)
            break;
        importance[best] = 0;
        if (taken > 0 && steps + found.items[best].step_count > MOST_SEQUENCE_STEPS)
            continue;
        add_sequence(fitter, &found.items[best]);
        steps += found.items[best].step_count;
        taken++;
    }
    free(importance);
    sequences_free(&found);
}

/* ---- What is left ---- */

static struct op_load left_of(const struct fitter *fitter, size_t role, enum fit_op op)
{
    const struct family *counts = &fitter->model->study->roles[role].counts;
    struct op_load left = { counts->ops[op].count - fitter->done[role][op].count,
                            counts->ops[op].bytes - fitter->done[role][op].bytes, 0 };

    if (op == FIT_TRIM || (fitter->is_block[role] && op <= FIT_DURABLE))
        return (struct op_load){ 0 };
    /* If only bytes are lacking, a few large calls make them up. */
    if (op <= FIT_WRITE && left.bytes > 0)
        left.count = fmax(left.count, left.bytes / (double)size_mix_largest(&counts->sizes[op]));
    return left;
}

static enum step_place place_for(const struct role *role, enum fit_op op)
{
    if (op > FIT_WRITE)
        return AT_NEXT;
    if (op == FIT_WRITE && role->counts.appends > role->counts.ops[op].count / 2)
        return AT_END;
    return role->sequential_share[op] >= 0.5 ? AT_NEXT : AT_RANDOM;
}

static void add_singles_of(struct fitter *fitter, size_t number, enum fit_op op)
{
    struct model *model = fitter->model;
    const struct role *role = &model->study->roles[number];
    struct op_load left = left_of(fitter, number, op);
    bool goes_with_sequences = op <= FIT_DURABLE || !use_stays_open(role->behaviour.use);
    size_t target = fitter->target_of[number] != NO_TARGET && goes_with_sequences
                        ? fitter->target_of[number]
                        : rest_target(fitter);
    struct model_files *files = &model->targets[target].files;
    struct size_mix sizes = { 0 };
    uint64_t unit_bytes = 1;

    if (op <= FIT_WRITE && fitter->done[number][op].count == 0) {
        sizes = role->counts.sizes[op];
        unit_bytes = size_mix_unit(&sizes);
        size_mix_add(&sizes, 0, left.count - size_mix_count(&sizes));
        size_mix_reduce(&sizes, MOST_SINGLE_SIZES);
        size_mix_drop_rare(&sizes, fmax(model->least_count / left.count, 0.02));
    } else {
        size_mix_add(&sizes, (uint64_t)fmax(left.bytes / left.count, 0), left.count);
    }
    for (size_t i = 0; i < sizes.class_count && files->set_count < MOST_SETS; i++) {
        const struct size_class *class = &sizes.classes[i];
        uint64_t bytes = size_class_bytes(class, unit_bytes);

        if (fabs((double)bytes * class->count - class->bytes) > 0.05 * class->bytes)
            bytes = size_class_bytes(class, 1);
        steps_add_single(model, files, number, op, class->count, op <= FIT_WRITE ? bytes : 0,
                         place_for(role, op));
        name_single(model, &files->scenarios[files->scenario_count - 1]);
    }
    fitter->done[number][op].count = role->counts.ops[op].count;
    fitter->done[number][op].bytes = role->counts.ops[op].bytes;
}

static void add_singles(struct fitter *fitter)
{
    const struct model *model = fitter->model;

    for (size_t taken = 0; taken < MOST_SINGLES; taken++) {
        size_t best_role = 0, best_op = FIT_OP_COUNT;
        double most = LEAST_SHARE;

        for (size_t role = 0; role < model->study->role_count; role++) {
            for (size_t op = 0; op < FIT_PROFILE_OPS; op++) {
                struct op_load left = left_of(fitter, role, (enum fit_op)op);
                double share = model_share(model, (enum fit_op)op, left.count, left.bytes);

                if (share > most && left.count >= 0.5 &&
                    model_is_enough(model, &model->study->roles[role].counts.ops[op], left.count)) {
                    most = share;
                    best_role = role;
                    best_op = op;
                }
            }
        }
        if (best_op == FIT_OP_COUNT)
            return;
        add_singles_of(fitter, best_role, (enum fit_op)best_op);
    }
}

/* ---- The targets ---- */

/* Under WriteThrough, no flush need stand for a durable write. */
static void drop_durable_steps(struct model_files *files)
{
    size_t scenarios = 0;

    for (size_t i = 0; i < files->scenario_count; i++) {
        struct model_scenario scenario = files->scenarios[i];

        scenario.step_count = 0;
        for (size_t j = 0; j < files->scenarios[i].step_count; j++)
            if (scenario.steps[j].op != FIT_DURABLE)
                scenario.steps[scenario.step_count++] = scenario.steps[j];
        if (scenario.step_count > 0)
            files->scenarios[scenarios++] = scenario;
        else
            free(scenario.steps);
    }
    files->scenario_count = scenarios;
}

/* A target opens all its files in one way. */
static void fit_access(const struct study *study, struct model_target *target)
{
    struct family sum = { 0 };
    double steps = 0, threads = 0;

    for (size_t i = 0; i < target->files.scenario_count; i++) {
        const struct model_scenario *scenario = &target->files.scenarios[i];

        for (size_t j = 0; j < scenario->step_count; j++) {
            const struct model_step *step = &scenario->steps[j];
            const struct role *role = &study->roles[step->role];
            const struct op_sum *traced = &role->counts.ops[step->op];
            double calls = scenario->count * step->calls;
            double bytes = step->block_bytes ? calls * traced->bytes / traced->count
                                             : scenario->count * step->moved_bytes;

            steps += calls;
            threads += calls * role->threads;
            sum.ops[step->op].count += calls;
            sum.ops[step->op].bytes += bytes;
            sum.direct += step->op <= FIT_WRITE ? calls * family_direct_share(&role->counts) : 0;
            sum.direct_bytes += bytes * family_direct_share(&role->counts);
        }
    }
    target->threads = study->is_serial ? 1 : (uint32_t)round(threads / steps);
    target->direct_share = family_direct_share(&sum);
    target->direct = target->direct_share >= LEAST_DIRECT_SHARE;
    target->write_through = sum.ops[FIT_WRITE].count > 0 && family_writes_through(&sum);
    if (target->write_through)
        drop_durable_steps(&target->files);
}

/* A log that is rotated must not become one that grows for the whole run. A file that stays open
 * cannot be deleted, but to cut it back frees its blocks as well. */
static void add_rotations(const struct model *model, struct model_target *target)
{
    struct model_files *files = &target->files;

    for (size_t i = 0; model->study->is_serial && i < files->set_count; i++) {
        size_t role = files->sets[i].role;
        const struct family *counts = &model->study->roles[role].counts;
        double removals = counts->ops[FIT_DELETE].count + counts->replacements;

        if (files->sets[i].kind != SET_KEPT_OPEN || removals < 2 ||
            !use_stays_open(model->study->roles[role].behaviour.use) ||
            counts->appends < counts->ops[FIT_WRITE].count / 2 || counts->appends == 0)
            continue;
        steps_add_single(model, files, role, FIT_TRUNCATE, fmax(removals, model->least_count), 0,
                         AT_NEXT);
        name_single(model, &files->scenarios[files->scenario_count - 1]);
    }
}

static void round_to_sectors(struct model_files *files)
{
    for (size_t i = 0; i < files->scenario_count; i++) {
        for (size_t j = 0; j < files->scenarios[i].step_count; j++) {
            struct model_step *step = &files->scenarios[i].steps[j];

            step->block_bytes = round_up(step->block_bytes, SECTOR_BYTES);
            if (step->bytes == 0)
                continue;
            step->bytes = size_nearest((double)step->bytes, SECTOR_BYTES);
            step->moved_bytes = step->calls * (double)step->bytes;
        }
    }
}

static void add_loads(const struct model *model, struct model_target *target)
{
    for (size_t i = 0; i < target->files.scenario_count; i++) {
        const struct model_scenario *scenario = &target->files.scenarios[i];

        for (size_t j = 0; j < scenario->step_count; j++) {
            const struct model_step *step = &scenario->steps[j];
            double calls = scenario->count * step->calls;
            bool in_sequence = step->place == AT_NEXT || step->place == AT_END;

            model_add_load(model, target, step->role, step->op,
                           (struct op_load){ calls, scenario->count * step->moved_bytes,
                                             in_sequence ? calls : 0 });
            if (step->op == FIT_WRITE && target->write_through)
                model_add_load(model, target, step->role, FIT_DURABLE,
                               (struct op_load){ .count = calls });
        }
    }
}

void scenarios_fit(struct model *model, const bool is_block[MOST_ROLES])
{
    struct fitter *fitter = memory_zeroed(1, sizeof *fitter);

    fitter->model = model;
    fitter->is_block = is_block;
    fitter->first_target = model->target_count;
    fitter->rest_target = NO_TARGET;
    for (size_t i = 0; i < MOST_ROLES; i++)
        fitter->target_of[i] = NO_TARGET;
    add_sequences(fitter);
    add_singles(fitter);
    for (size_t i = fitter->first_target; i < model->target_count; i++) {
        struct model_target *target = &model->targets[i];

        add_rotations(model, target);
        fit_access(model->study, target);
        for (size_t j = 0; j < target->files.scenario_count; j++)
            target->pieces += target->files.scenarios[j].count;
    }
    sets_fit(model);
    for (size_t i = fitter->first_target; i < model->target_count; i++) {
        if (model->targets[i].direct)
            round_to_sectors(&model->targets[i].files);
        add_loads(model, &model->targets[i]);
    }
    free(fitter);
}
