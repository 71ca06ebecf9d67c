#include "fit/blocks.h"

#include <math.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"

enum {
    MOST_BLOCK_ROLES = 5,
    MOST_SIZES = 6,
    MOST_COPIES = 64,
    GUESSED_DEPTH = 32,

    /* With fewer writes to a flush, their order and the rounding of FlushEvery would matter. */
    LEAST_WRITES_TO_A_FLUSH = 8,
};

/* A flush stands for a durable write, unless the target writes through. */
static double flushes_of(const struct family *family)
{
    return family->ops[FIT_FLUSH].count +
           (family_writes_through(family) ? 0 : family->ops[FIT_DURABLE].count);
}

static bool is_independent(const struct study *study, const struct role *role)
{
    const struct family *own = &role->counts, *total = &study->total;
    double little = 0.05 * family_ops(total);

    if (!use_stays_open(role->behaviour.use))
        return false;
    if (role->behaviour.asynchronous || own->ops[FIT_TRIM].count > 0.01 * family_ops(own))
        return true;
    if (flushes_of(own) * LEAST_WRITES_TO_A_FLUSH > own->ops[FIT_WRITE].count &&
        flushes_of(own) >= 0.002 * family_ops(own))
        return false;
    /* A thread that also does other things waits for those, and only one target keeps that. */
    return !study->is_serial || family_ops(total) - family_ops(own) < little ||
           (family_transfers(total) - family_transfers(own) < little &&
            family_busy_ns(own) > 0.95 * family_busy_ns(total));
}

/* Returns the mean. */
static double fit_sizes(struct model_block *block, enum fit_op op, struct size_mix mix,
                        uint64_t least_unit)
{
    uint64_t unit = max_u64(size_mix_unit(&mix), least_unit);
    double count = size_mix_count(&mix), weights = 0, bytes = 0;

    size_mix_reduce(&mix, MOST_SIZES);
    size_mix_drop_rare(&mix, 0.01);
    for (size_t i = 0; i < mix.class_count; i++) {
        struct model_size size = { size_class_bytes(&mix.classes[i], unit),
                                   (unsigned)round(1000 * mix.classes[i].count / count) };
        struct model_size *sizes = block->sizes[op];
        size_t at = 0;

        while (at < block->size_counts[op] && sizes[at].bytes != size.bytes)
            at++;
        block->size_counts[op] += at == block->size_counts[op];
        sizes[at] = (struct model_size){ size.bytes, sizes[at].weight + size.weight };
        weights += size.weight;
        bytes += (double)size.bytes * size.weight;
    }
    return weights > 0 ? bytes / weights : 0;
}

/* What is there stays there, however little. */
static unsigned percent_of(double part, double whole)
{
    if (part <= 0 || part >= whole)
        return part > 0 ? 100 : 0;
    return (unsigned)fmin(fmax(round(100 * part / whole), 1), 99);
}

static void fit_threads(struct model_target *target, const struct role *role)
{
    struct model_block *block = &target->block;
    uint32_t files = (uint32_t)fmin(role->counts.data_files, MOST_COPIES + 1);

    /* Threads that have a file each do not meet in its locks. */
    block->copies = role->counts.on_device == 0 && files > 0 && files <= MOST_COPIES &&
                            role->threads % files == 0
                        ? files
                        : 1;
    target->threads = role->threads / block->copies;
    block->guesses_depth = role->behaviour.asynchronous && role->depth == 0;
    block->depth = !role->behaviour.asynchronous ? 1
                   : block->guesses_depth        ? GUESSED_DEPTH
                                                 : (uint32_t)divide_up(role->depth, role->threads);
}

static void fit_offsets(struct model_target *target, const struct role *role)
{
    struct model_block *block = &target->block;
    uint64_t smallest = UINT64_MAX, largest = 0;
    double touched_bytes = role->counts.touched_bytes * family_distinct_share(&role->counts);

    for (size_t op = FIT_READ; op <= FIT_WRITE; op++) {
        double random_share = 1 - role->sequential_share[op];

        /* Going back to the start of a file is no random I/O. */
        block->random_percent[op] = random_share < 0.02   ? 0
                                    : random_share > 0.97 ? 100
                                                          : percent_of(random_share, 1);
        for (size_t i = 0; i < block->size_counts[op]; i++) {
            smallest = min_u64(smallest, block->sizes[op][i].bytes);
            largest = max_u64(largest, block->sizes[op][i].bytes);
        }
    }
    for (size_t op = FIT_READ; op <= FIT_WRITE; op++)
        if (block->size_counts[op] == 0 || block->trim_percent > 0)
            block->random_percent[op] = block->random_percent[1 - op];
    block->align_bytes = least_above_zero(role->align_bytes, smallest);
    if (role->align_bytes > 0 && smallest % role->align_bytes != 0)
        block->align_bytes = smallest;
    if (target->direct)
        block->align_bytes = round_up(block->align_bytes, SECTOR_BYTES);
    if (block->random_percent[FIT_READ] + block->random_percent[FIT_WRITE] > 0) {
        block->hot = role->hot;
        block->hot_count = role->hot_count;
    } else {
        block->align_bytes = largest;
    }
    /* Even a slice of 1% must hold a request, and each thread needs room for its own. */
    block->file_bytes = size_round_file(max_u64(
        (uint64_t)fmin(touched_bytes / block->copies, 0x1p60),
        largest * max_u64(block->hot_count ? 200 : 2, (uint64_t)target->threads * block->depth)));
}

static bool is_sector_aligned(const struct role *role)
{
    return (role->counts.sizes[FIT_READ].class_count == 0 ||
            size_mix_unit(&role->counts.sizes[FIT_READ]) > 1) &&
           (role->counts.sizes[FIT_WRITE].class_count == 0 ||
            size_mix_unit(&role->counts.sizes[FIT_WRITE]) > 1);
}

static void fit_flushes(const struct model *model, struct model_target *target, size_t number,
                        double writes)
{
    const struct family *family = &model->study->roles[number].counts;
    struct model_block *block = &target->block;
    double flushes = flushes_of(family), own_flushes = family->ops[FIT_FLUSH].count;

    target->write_through = family_writes_through(family);
    if (target->write_through)
        model_add_load(model, target, number, FIT_DURABLE, (struct op_load){ .count = writes });
    if (model_share(model, FIT_FLUSH, own_flushes, 0) == 0 &&
        model_share(model, FIT_DURABLE, flushes - own_flushes, 0) == 0)
        return;
    block->flush_every = (uint64_t)fmin(fmax(round(writes / flushes), 1), 1e9);
    block->flushes_metadata = !model->study->census.facts.has_disks && own_flushes > flushes / 2 &&
                              !family_flushes_data_only(family);

    double kept_share = writes / (double)block->flush_every / flushes;

    model_add_load(model, target, number, FIT_FLUSH,
                   (struct op_load){ .count = kept_share * own_flushes });
    model_add_load(model, target, number, FIT_DURABLE,
                   (struct op_load){ .count = kept_share * (flushes - own_flushes) });
}

/* `counts` are the reads, writes and trims that this target is to issue. */
static void add_target(struct model *model, size_t number, const double counts[FIT_SIZED_OPS],
                       const char *suffix)
{
    const struct role *role = &model->study->roles[number];
    const struct family *family = &role->counts;
    const struct trace_facts *facts = &model->study->census.facts;
    struct model_target *target = ARRAY_APPEND(model->targets, model->target_count);
    struct model_block *block = &target->block;
    double transfers = counts[FIT_READ] + counts[FIT_WRITE], means[FIT_SIZED_OPS] = { 0 };
    char word[MODEL_NAME_BYTES];

    snprintf(word, sizeof word, "%s%s", role->word, suffix);
    model_name(model, target->name, word, "");
    target->is_block = true;
    target->pieces = transfers + counts[FIT_TRIM];
    /* Where the trace does not tell, the cache must not answer for the storage. */
    target->direct = family_direct_share(family) >= LEAST_DIRECT_SHARE ||
                     ((facts->has_disks || !facts->has_threads) && is_sector_aligned(role));
    target->direct_share =
        facts->has_threads && !facts->has_disks ? family_direct_share(family) : target->direct;
    block->trim_percent = percent_of(counts[FIT_TRIM], target->pieces);
    block->write_percent = percent_of(counts[FIT_WRITE], transfers);
    block->grows = block->write_percent == 100 && family->appends > counts[FIT_WRITE] / 2 &&
                   role->sequential_share[FIT_WRITE] > 0.98;
    for (size_t op = 0; op < FIT_SIZED_OPS; op++)
        if (counts[op] > 0)
            means[op] = fit_sizes(block, op == FIT_READ ? FIT_READ : FIT_WRITE, family->sizes[op],
                                  target->direct ? SECTOR_BYTES : 1);
    fit_threads(target, role);
    fit_offsets(target, role);

    double trims = target->pieces * block->trim_percent / 100;
    double writes = (target->pieces - trims) * block->write_percent / 100;
    double issued[FIT_SIZED_OPS] = { target->pieces - trims - writes, writes, trims };

    for (size_t op = 0; op < FIT_SIZED_OPS; op++)
        model_add_load(
            model, target, number, (enum fit_op)op,
            (struct op_load){ issued[op], issued[op] * means[op],
                              issued[op] * (100 - block->random_percent[op > 0]) / 100 });
    if (writes > 0)
        fit_flushes(model, target, number, writes);
}

/* Trims have sizes of their own, and WriteRatio is a whole percentage. Where one target would get
 * those wrong, there are several. */
static void add_role(struct model *model, size_t number)
{
    const struct family *family = &model->study->roles[number].counts;
    double counts[FIT_SIZED_OPS];

    for (size_t op = 0; op < FIT_SIZED_OPS; op++) {
        const struct size_mix *sizes = &family->sizes[op];

        counts[op] = model_share(model, (enum fit_op)op, size_mix_count(sizes),
                                 size_mix_bytes(sizes)) >= 0.01
                         ? family->ops[op].count
                         : 0;
    }

    double reads = counts[FIT_READ], writes = counts[FIT_WRITE];
    double error = fabs((reads + writes) * percent_of(writes, reads + writes) / 100 - writes);

    if (error > 0.08 * fmin(reads, writes) && fmin(reads, writes) > 0) {
        add_target(model, number, (double[]){ reads, 0, 0 }, "-reads");
        add_target(model, number, (double[]){ 0, writes, 0 }, "-writes");
    } else if (reads + writes > 0) {
        add_target(model, number, (double[]){ reads, writes, 0 }, "");
    }
    if (counts[FIT_TRIM] > 0)
        add_target(model, number, (double[]){ 0, 0, counts[FIT_TRIM] }, "-trims");
}

void blocks_fit(struct model *model, bool is_block[MOST_ROLES])
{
    const struct study *study = model->study;

    for (size_t i = 0, taken = 0; i < study->role_count && taken < MOST_BLOCK_ROLES; i++) {
        size_t before = model->target_count;

        if (is_independent(study, &study->roles[i]))
            add_role(model, i);
        is_block[i] = model->target_count > before;
        taken += is_block[i];
    }
}
