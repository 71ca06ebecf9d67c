#include "fit/steps.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

/* A step whose figures are still the means of all episodes. */
struct draft {
    struct model_step step;
    double count, bytes;
    uint64_t unit_bytes, usual_bytes; /* the unit is 1 if any size will do */
};

struct drafts {
    const struct model *model;
    struct model_files *files;
    const struct sequence *sequence;
    double episodes;
    struct draft *items;
    size_t count;
};

/* What one of the sample's operations stands for. */
static double scale_of(const struct study *study, const struct sequence_step *step)
{
    const struct role *role = &study->roles[step->role];

    return role->counts.ops[step->op].count / role->sampled[step->op];
}

double steps_count_episodes(const struct study *study, const struct sequence *sequence)
{
    double scale = INFINITY;

    for (size_t i = 0; i < sequence->step_count; i++)
        if (sequence->steps[i].is_mark)
            scale = fmin(scale, scale_of(study, &sequence->steps[i]));
    return sequence->episodes * scale;
}

double steps_importance(const struct model *model, const struct sequence *sequence)
{
    struct op_load loads[FIT_OP_COUNT] = { 0 };
    double most = 0;

    for (const struct sequence_step *step = sequence->steps;
         step < sequence->steps + sequence->step_count; step++) {
        struct op_load *load = &loads[step->op];

        load->count += step->count * scale_of(model->study, step);
        load->bytes += size_mix_bytes(&step->sizes) * scale_of(model->study, step);
        most = fmax(most, model_share(model, step->op, load->count, load->bytes));
    }
    return most;
}

/* ---- Sets ---- */

static int set_for(struct model_files *files, size_t role, enum set_kind kind)
{
    size_t number = 0;

    while (number < files->set_count &&
           (files->sets[number].kind != kind ||
            (files->sets[number].role != role && kind != SET_DIRECTORIES)))
        number++;
    if (number == files->set_count)
        *ARRAY_APPEND(files->sets, files->set_count) =
            (struct model_set){ .kind = kind, .role = role };
    return (int)number;
}

/* For an operation on a file that the scenario has not opened. */
static int set_for_op(const struct study *study, struct model_files *files, size_t role,
                      enum fit_op op)
{
    switch (op) {
    case FIT_MISS:
    case FIT_FLUSH_DIRECTORY:
        return NO_MODEL_SET; /* any will do */
    case FIT_MAKE_DIRECTORY:
    case FIT_REMOVE_DIRECTORY:
        return set_for(files, role, SET_DIRECTORIES);
    case FIT_CREATE:
    case FIT_RENAME:
    case FIT_DELETE:
        return set_for(files, role, SET_POOL);
    case FIT_OPEN:
    case FIT_LIST:
        return set_for(files, role, SET_OPENED);
    case FIT_TRUNCATE: /* needs its file to itself */
        return set_for(files, role, study->is_serial ? SET_KEPT_OPEN : SET_OPENED);
    case FIT_STAT:
    case FIT_TOUCH:
        return set_for(files, role,
                       use_stays_open(study->roles[role].behaviour.use) ? SET_KEPT_OPEN
                                                                        : SET_OPENED);
    default:
        return set_for(files, role, SET_KEPT_OPEN);
    }
}

/* What a sequence does to one of its own files. */
struct file_life {
    const struct sequence_step *first, *close;
    const struct sequence_step *transfer; /* the one that moves most of its bytes */
    bool is_deleted, is_renamed;
};

static struct file_life life_of(const struct sequence *sequence, int file)
{
    struct file_life life = { 0 };

    for (const struct sequence_step *step = sequence->steps;
         step < sequence->steps + sequence->step_count; step++) {
        if (step->file != file)
            continue;
        life.first = life.first ? life.first : step;
        life.close = step->op == FIT_CLOSE ? step : life.close;
        life.is_deleted |= step->op == FIT_DELETE;
        life.is_renamed |= step->op == FIT_RENAME;
        if (step->op > FIT_WRITE)
            continue;
        if (!life.transfer || size_mix_bytes(&step->sizes) > size_mix_bytes(&life.transfer->sizes))
            life.transfer = step;
    }
    return life;
}

/* Whether the file is written or read from end to end, and its size varies. */
static bool is_moved_whole(const struct file_life *life, double episodes)
{
    const struct sequence_step *step = life->transfer;

    if (!step || !life->close || step->finds_nothing)
        return false;

    const struct size_class *commonest = size_mix_commonest(&step->totals);
    bool is_new = life->first->op == FIT_CREATE;

    return step->op == (is_new ? FIT_WRITE : FIT_READ) &&
           step->place == (is_new ? AT_END : AT_NEXT) &&
           size_mix_bytes(&step->sizes) >= 0.9 * size_mix_bytes(&life->close->sizes) &&
           !(commonest->count >= 0.75 * episodes && size_class_is_regular(commonest));
}

static enum set_kind kind_for(const struct file_life *life)
{
    bool is_new = life->first->op == FIT_CREATE;

    if (is_new && life->is_deleted && !life->is_renamed)
        return SET_SCRATCH;
    return is_new || life->is_deleted || life->is_renamed ? SET_POOL : SET_OPENED;
}

/* ---- Drafts ---- */

static struct draft *add_draft(struct drafts *drafts, const struct sequence_step *from,
                               double count)
{
    const struct study *study = drafts->model->study;
    const struct family *counts = &study->roles[from->role].counts;
    struct draft *draft = ARRAY_APPEND(drafts->items, drafts->count);

    *draft = (struct draft){
        .step = { from->op, from->role, .file = from->file, .place = from->place,
                  .replaces = from->replaces, .data_only = family_flushes_data_only(counts) },
        .count = from->is_mark ? 1 : count * scale_of(study, from) / drafts->episodes,
        .unit_bytes = 1,
    };
    return draft;
}

/* A size that nearly every episode has gets a step of its own, and the others share one. */
static void draft_transfers(struct drafts *drafts, const struct sequence_step *from)
{
    double least = 0.9 * drafts->episodes / scale_of(drafts->model->study, from);
    struct size_mix rest = { 0 };

    /* No step reads nothing, so one byte stands for it. */
    if (from->finds_nothing) {
        add_draft(drafts, from, from->count)->bytes = 1;
        return;
    }
    for (size_t i = from->sizes.class_count; i-- > 0;) {
        const struct size_class *class = &from->sizes.classes[i];

        if (class->count >= least && size_class_is_regular(class) && from->count >= 1.5 * least)
            add_draft(drafts, from, class->count)->bytes = (double)class->usual_bytes;
        else
            size_mix_merge(&rest, &(struct size_mix){ 1, { *class } }, 1);
    }
    if (rest.class_count == 0)
        return;

    struct draft *draft = add_draft(drafts, from, size_mix_count(&rest));
    const struct size_class *commonest = size_mix_commonest(&rest);

    draft->bytes = size_mix_bytes(&rest) / size_mix_count(&rest);
    draft->unit_bytes = size_mix_unit(&rest);
    draft->usual_bytes = size_class_bytes(commonest, draft->unit_bytes);
}

/* Transfers of one file between two marks become one step, at the place of most of them. Only a
 * header that each episode has keeps its own. */
static bool joins(const struct drafts *drafts, const struct sequence_step *step)
{
    return step->op <= FIT_WRITE && !step->finds_nothing &&
           !(step->place == AT_START && step->count >= 0.9 * drafts->sequence->episodes) &&
           !(step->file != NO_FILE && step->count >= 0.5 * drafts->sequence->episodes);
}

static void draft_joined(struct drafts *drafts, const struct sequence_step *first,
                         const struct sequence_step *end, bool *is_done)
{
    struct sequence_step joined = *first;
    double most = first->count;

    for (const struct sequence_step *step = first + 1; step < end && !step->is_mark; step++) {
        if (step->op != first->op || step->role != first->role || step->file != first->file ||
            !joins(drafts, step))
            continue;
        is_done[step - first] = true;
        joined.count += step->count;
        size_mix_merge(&joined.sizes, &step->sizes, 1);
        if (step->count > most) {
            most = step->count;
            joined.place = step->place;
        }
    }
    draft_transfers(drafts, &joined);
}

static void draft_whole(struct drafts *drafts, const struct sequence_step *from, int set)
{
    struct draft *draft = add_draft(drafts, from, from->count);
    struct size_mix *sizes = &drafts->files->sets[set].sizes;
    double scale = drafts->episodes / drafts->sequence->episodes;

    size_mix_merge(sizes, &from->totals, scale);
    size_mix_add(sizes, 0, (drafts->sequence->episodes - size_mix_count(&from->totals)) * scale);
    draft->step.calls = draft->count;
    draft->step.block_bytes = size_mix_largest(&from->sizes);
    draft->count = 1;
}

static void draft_all(struct drafts *drafts, int sets[SEQUENCE_FILES])
{
    const struct sequence *sequence = drafts->sequence;
    const struct sequence_step *end = sequence->steps + sequence->step_count;
    const struct sequence_step *whole[SEQUENCE_FILES] = { 0 };
    bool *is_done = memory_zeroed(sequence->step_count, sizeof *is_done);

    for (int file = 0; file < SEQUENCE_FILES; file++) {
        struct file_life life = life_of(sequence, file);

        if (!life.first)
            continue;
        sets[file] = set_for(drafts->files, life.first->role, kind_for(&life));
        if (is_moved_whole(&life, sequence->episodes)) {
            whole[file] = life.transfer;
            is_done[life.transfer - sequence->steps] = true;
        }
    }
    for (const struct sequence_step *step = sequence->steps; step < end; step++) {
        if (step->file != NO_FILE && step == whole[step->file])
            draft_whole(drafts, step, sets[step->file]);
        else if (is_done[step - sequence->steps])
            continue;
        else if (joins(drafts, step))
            draft_joined(drafts, step, end, &is_done[step - sequence->steps]);
        else if (step->op <= FIT_WRITE)
            draft_transfers(drafts, step);
        else
            add_draft(drafts, step, step->count);
    }
    free(is_done);
}

/* What an episode does to an open file now before its create and now after it is one step. */
static void gather_strays(struct drafts *drafts)
{
    for (struct draft *stray = drafts->items; stray < drafts->items + drafts->count; stray++) {
        for (struct draft *home = drafts->items;
             stray->count < 0.9 && stray->step.file == NO_FILE &&
             home < drafts->items + drafts->count;
             home++) {
            if (home == stray || home->count < stray->count || stray->count == 0 ||
                home->step.file != NO_FILE || home->step.op != stray->step.op ||
                home->step.role != stray->step.role ||
                fabs(home->bytes - stray->bytes) > home->bytes / 4)
                continue;
            home->bytes = (home->bytes * home->count + stray->bytes * stray->count) /
                          (home->count + stray->count);
            home->count += stray->count;
            stray->count = 0;
        }
    }
}

/* ---- Rounding ---- */

struct rounded {
    double repeats[2], sizes[2]; /* in the usual episode, and in the larger one */
};

/* `share` of the episodes are the larger one. */
static struct rounded round_draft(const struct draft *draft, double share)
{
    double count = draft->count, usual = share > 0 ? floor(count + 0.03) : floor(count + 0.25);
    double extra = share > 0 ? fmax(round((count - usual) / share), 0) : 0;
    double larger = extra <= fmax(usual, 3) ? usual + extra : usual;
    struct rounded out = { { usual, larger }, { 0, 0 } };

    if (draft->bytes == 0)
        return out;
    out.sizes[0] = out.sizes[1] = (double)size_nearest(draft->bytes, draft->unit_bytes);
    if (share > 0 && larger > 0 && draft->unit_bytes > 1) {
        out.sizes[0] = fmin((double)draft->usual_bytes, out.sizes[0]);
        if (out.sizes[0] > draft->bytes && out.sizes[0] > (double)draft->unit_bytes)
            out.sizes[0] -= (double)draft->unit_bytes;

        double calls = (1 - share) * usual + share * larger;
        double left_bytes = calls * draft->bytes - (1 - share) * usual * out.sizes[0];

        out.sizes[1] = (double)size_nearest(
            fmin(left_bytes / (share * larger), (double)CENSUS_MOST_BYTES), draft->unit_bytes);
    }
    return out;
}

static double rounding_error(const struct drafts *drafts, double share)
{
    double error = 0;

    for (const struct draft *draft = drafts->items; draft < drafts->items + drafts->count;
         draft++) {
        struct rounded got = round_draft(draft, share);
        double calls[2] = { (1 - share) * got.repeats[0], share * got.repeats[1] };
        double bytes = calls[0] * got.sizes[0] + calls[1] * got.sizes[1];

        error += model_share(drafts->model, draft->step.op,
                             drafts->episodes * fabs(calls[0] + calls[1] - draft->count),
                             drafts->episodes * fabs(bytes - draft->count * draft->bytes));
    }
    return error;
}

/* The share of larger episodes that errs least; 0 if one scenario is good enough. Of two that err
 * alike the higher wins, since its episodes differ less. */
static double choose_share(const struct drafts *drafts)
{
    double plain = rounding_error(drafts, 0), least = INFINITY, best = 0, ops = 0;

    for (size_t i = 0; i < drafts->count; i++)
        ops += drafts->episodes * drafts->items[i].count;
    if (ops < 0.05 * family_ops(&drafts->model->study->total))
        return 0;

    for (int percent = 90; percent >= 4 && plain > 0.025; percent--) {
        double share = percent / 100.0, error = rounding_error(drafts, share) + 0.02 * (1 - share);

        if (error < least &&
            drafts->episodes * fmin(share, 1 - share) >= drafts->model->least_count) {
            least = error;
            best = share;
        }
    }
    return best > 0 && rounding_error(drafts, best) < plain - 0.02 ? best : 0;
}

/* ---- Scenarios ---- */

/* What the steps so far have left of a file, as far as it decides whether a Read can work. */
struct file_state {
    bool is_empty, is_at_end;
};

/* False if the step cannot be done. */
static bool adapt(struct model_step *step, struct file_state *state)
{
    bool is_whole = step->block_bytes > 0;

    if (step->op == FIT_CREATE || step->op == FIT_TRUNCATE)
        *state = (struct file_state){ .is_empty = true };
    if (step->op == FIT_WRITE)
        *state = (struct file_state){ .is_at_end = true };
    if (step->op != FIT_READ)
        return true;
    if (step->place == AT_NEXT && state->is_at_end)
        step->place = AT_START;
    state->is_at_end = is_whole;
    return !state->is_empty;
}

static void add_scenario(const struct drafts *drafts, const int sets[SEQUENCE_FILES], double share,
                         size_t which)
{
    struct model_files *files = drafts->files;
    struct model_scenario *scenario = ARRAY_APPEND(files->scenarios, files->scenario_count);
    struct file_state states[SEQUENCE_FILES] = { 0 };

    scenario->count = drafts->episodes * (which ? share : 1 - share);
    for (const struct draft *draft = drafts->items; draft < drafts->items + drafts->count;
         draft++) {
        struct rounded got = round_draft(draft, share);
        struct model_step step = draft->step;

        step.repeat = (uint64_t)fmin(got.repeats[which], 1e9);
        if (step.repeat == 0 || (step.file != NO_FILE && !adapt(&step, &states[step.file])))
            continue;
        step.bytes = (uint64_t)got.sizes[which];
        step.set = step.file != NO_FILE
                       ? sets[step.file]
                       : set_for_op(drafts->model->study, files, step.role, step.op);
        if (step.block_bytes == 0) {
            step.calls = (double)step.repeat;
            step.moved_bytes = step.calls * (double)step.bytes;
        }
        *ARRAY_APPEND(scenario->steps, scenario->step_count) = step;
    }
}

void steps_add_sequence(const struct model *model, struct model_files *files,
                        const struct sequence *sequence)
{
    struct drafts drafts = { model, files, sequence, steps_count_episodes(model->study, sequence),
                             .items = NULL };
    int sets[SEQUENCE_FILES] = { 0 };

    draft_all(&drafts, sets);
    gather_strays(&drafts);

    double share = choose_share(&drafts);

    add_scenario(&drafts, sets, share, 0);
    if (share > 0)
        add_scenario(&drafts, sets, share, 1);
    free(drafts.items);
}

void steps_add_single(const struct model *model, struct model_files *files, size_t role,
                      enum fit_op op, double count, uint64_t bytes, enum step_place place)
{
    const struct family *counts = &model->study->roles[role].counts;
    int set = set_for_op(model->study, files, role, op);
    struct model_scenario *scenario = ARRAY_APPEND(files->scenarios, files->scenario_count);
    bool opens = op == FIT_OPEN || op == FIT_CREATE;
    struct model_step step = { op,
                               role,
                               set,
                               opens ? 0 : NO_FILE,
                               place,
                               1,
                               bytes,
                               .data_only = family_flushes_data_only(counts),
                               .replaces = op == FIT_RENAME &&
                                           counts->replacements > counts->ops[FIT_RENAME].count / 2,
                               .calls = 1,
                               .moved_bytes = (double)bytes };

    scenario->count = count;
    *ARRAY_APPEND(scenario->steps, scenario->step_count) = step;
    step.op = FIT_CLOSE;
    if (opens)
        *ARRAY_APPEND(scenario->steps, scenario->step_count) = step;
}
