#include "fit/family.h"

#include <math.h>

#include "base/arith.h"
#include "base/rng.h"

const char *const fit_op_names[FIT_OP_COUNT] = {
    [FIT_READ] = "read",
    [FIT_WRITE] = "write",
    [FIT_TRIM] = "trim",
    [FIT_FLUSH] = "flush",
    [FIT_DURABLE] = "durable write",
    [FIT_FLUSH_ALL] = "sync",
    [FIT_FLUSH_DIRECTORY] = "directory flush",
    [FIT_CREATE] = "create",
    [FIT_OPEN] = "open",
    [FIT_CLOSE] = "close",
    [FIT_STAT] = "stat",
    [FIT_MISS] = "failed lookup",
    [FIT_TOUCH] = "touch",
    [FIT_TRUNCATE] = "truncate",
    [FIT_RENAME] = "rename",
    [FIT_DELETE] = "delete",
    [FIT_LIST] = "list",
    [FIT_MAKE_DIRECTORY] = "mkdir",
    [FIT_REMOVE_DIRECTORY] = "rmdir",
    [FIT_FLUSH_RANGE] = "sync_file_range",
    [FIT_ALLOCATE] = "fallocate",
    [FIT_LINK] = "link",
    [FIT_MAP] = "mmap",
    [FIT_FAILURE] = "failed call",
};

void family_note_name(struct family *family, uint64_t key)
{
    uint64_t hash = rng_mix(key);
    uint8_t *entry = &family->registers[hash % FAMILY_REGISTERS];
    uint8_t rank = (uint8_t)(__builtin_clzll(hash | 1) + 1);

    if (rank > *entry)
        *entry = rank;
}

void family_merge(struct family *into, const struct family *from)
{
    for (size_t op = 0; op < FIT_OP_COUNT; op++) {
        into->ops[op].count += from->ops[op].count;
        into->ops[op].bytes += from->ops[op].bytes;
        into->ops[op].busy_ns += from->ops[op].busy_ns;
        into->ops[op].longest_ns = max_u64(into->ops[op].longest_ns, from->ops[op].longest_ns);
    }
    for (size_t op = 0; op < FIT_SIZED_OPS; op++)
        size_mix_merge(&into->sizes[op], &from->sizes[op], 1);
    into->in_sequence[FIT_READ] += from->in_sequence[FIT_READ];
    into->in_sequence[FIT_WRITE] += from->in_sequence[FIT_WRITE];
    into->appends += from->appends;
    into->direct += from->direct;
    into->direct_bytes += from->direct_bytes;
    into->lacking_flags += from->lacking_flags;
    into->asynchronous += from->asynchronous;
    into->on_device += from->on_device;
    into->data_flushes += from->data_flushes;
    into->replacements += from->replacements;
    into->files += from->files;
    into->old_files += from->old_files;
    into->directories += from->directories;
    into->data_files += from->data_files;
    into->touched_bytes += from->touched_bytes;
    into->in_system |= from->in_system;
    for (size_t i = 0; i < FAMILY_REGISTERS; i++)
        if (from->registers[i] > into->registers[i])
            into->registers[i] = from->registers[i];
}

double family_ops(const struct family *family)
{
    double count = 0;

    for (size_t op = 0; op < FIT_OP_COUNT; op++)
        count += op == FIT_DURABLE ? 0 : family->ops[op].count;
    return count;
}

double family_transfers(const struct family *family)
{
    return family->ops[FIT_READ].count + family->ops[FIT_WRITE].count;
}

double family_busy_ns(const struct family *family)
{
    double busy_ns = 0;

    for (size_t op = 0; op < FIT_OP_COUNT; op++)
        busy_ns += family->ops[op].busy_ns;
    return busy_ns;
}

double family_distinct_share(const struct family *family)
{
    double sum = 0;

    for (size_t i = 0; i < FAMILY_REGISTERS; i++)
        sum += exp2(-family->registers[i]);

    /* The sketch errs by 13%, so it is believed only when the count is far beyond it. */
    double names = 0.709 * FAMILY_REGISTERS * FAMILY_REGISTERS / sum;

    return family->files > 1.5 * names ? names / family->files : 1;
}

bool family_writes_through(const struct family *family)
{
    return family->ops[FIT_DURABLE].count >
           LEAST_WRITE_THROUGH_SHARE * family->ops[FIT_WRITE].count;
}

double family_direct_share(const struct family *family)
{
    return fmax(family->direct / fmax(family_transfers(family), 1),
                family->direct_bytes /
                    fmax(family->ops[FIT_READ].bytes + family->ops[FIT_WRITE].bytes, 1));
}

bool family_flushes_data_only(const struct family *family)
{
    return family->data_flushes >
           (family->ops[FIT_FLUSH].count + family->ops[FIT_FLUSH_DIRECTORY].count) / 2;
}

static bool stays_open(const struct family *family, double all_ops)
{
    const struct op_sum *ops = family->ops;
    double opens = ops[FIT_OPEN].count + ops[FIT_CREATE].count;
    double work = family_transfers(family) + ops[FIT_FLUSH].count + ops[FIT_TRIM].count;

    if (work == 0)
        return false;
    if (family->asynchronous + family->on_device > work / 2 || ops[FIT_CLOSE].count <= opens / 2 ||
        ops[FIT_FLUSH].count > 4 * opens)
        return true;
    /* One of many files that are written once has a life, which a scenario can tell. */
    return work >= (ops[FIT_CREATE].count > opens / 2 && work < all_ops / 8 ? 1024 : 64) * opens;
}

static enum file_use use_when_open(const struct family *family)
{
    double reads = family->ops[FIT_READ].count, writes = family->ops[FIT_WRITE].count;
    bool writes_in_sequence = family->in_sequence[FIT_WRITE] >= 0.8 * writes;
    bool durable = (family->ops[FIT_FLUSH].count + family->ops[FIT_DURABLE].count) * 256 >= writes;

    if (writes > reads && writes_in_sequence)
        return durable ? USE_LOG : USE_OUTPUT;
    return reads > 0 && writes == 0 && family->in_sequence[FIT_READ] >= 0.8 * reads ? USE_INPUT
                                                                                    : USE_DATA;
}

struct behaviour family_behaviour(const struct family *family, double all_ops)
{
    const struct op_sum *ops = family->ops;
    double creations = ops[FIT_CREATE].count, half = family_transfers(family) / 2;

    if (family->in_system && creations + ops[FIT_WRITE].count + ops[FIT_DELETE].count == 0)
        return (struct behaviour){ .use = USE_SYSTEM };
    if (family->directories > 0 && family->files == 0)
        return (struct behaviour){ .use = USE_FOLDERS };
    if (stays_open(family, all_ops))
        return (struct behaviour){ use_when_open(family),
                                   family_direct_share(family) >= LEAST_DIRECT_SHARE,
                                   family_writes_through(family), family->asynchronous > half };
    if (creations > 4 * family->files && ops[FIT_DELETE].count > creations / 2 &&
        ops[FIT_FLUSH].count > creations / 2)
        return (struct behaviour){ .use = USE_JOURNAL };
    if (creations + ops[FIT_DELETE].count + ops[FIT_RENAME].count > 0 ||
        family->files > family->old_files)
        return (struct behaviour){ .use = USE_CHANGING };
    return (struct behaviour){ .use = USE_LASTING };
}

unsigned behaviour_number(struct behaviour behaviour)
{
    if (!use_stays_open(behaviour.use))
        return (USE_OUTPUT + 1) * 8U + behaviour.use;
    return behaviour.use * 8U + behaviour.direct * 4U + behaviour.synchronous * 2U +
           behaviour.asynchronous;
}
