#include "fit/sizes.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"

static double mean_of(const struct size_class *class)
{
    return class->bytes / class->count;
}

/* How far apart two neighbours are, from 0 to 1. */
static double gap_after(const struct size_class *class)
{
    double low = mean_of(class), high = mean_of(class + 1);

    return (high - low) / (high + low + 1);
}

static void merge_with_next(struct size_mix *mix, size_t at)
{
    struct size_class *low = &mix->classes[at], *high = low + 1;

    bool agree = low->usual_bytes == high->usual_bytes;

    if (high->lead > low->lead)
        low->usual_bytes = high->usual_bytes;
    low->lead = agree ? low->lead + high->lead : fabs(low->lead - high->lead);
    low->count += high->count;
    low->bytes += high->bytes;
    low->least_bytes = min_u64(low->least_bytes, high->least_bytes);
    low->most_bytes = max_u64(low->most_bytes, high->most_bytes);
    mix->class_count--;
    memmove(high, high + 1, (mix->class_count - at - 1) * sizeof *high);
}

void size_mix_reduce(struct size_mix *mix, size_t class_count)
{
    while (mix->class_count > class_count && mix->class_count > 1) {
        double least_cost = INFINITY;
        size_t cheapest = 0;

        /* Ward's criterion, on relative distances. */
        for (size_t i = 0; i + 1 < mix->class_count; i++) {
            const struct size_class *class = &mix->classes[i];
            double gap = gap_after(class);
            double cost =
                gap * gap * class[0].count * class[1].count / (class[0].count + class[1].count);

            if (cost < least_cost) {
                least_cost = cost;
                cheapest = i;
            }
        }
        merge_with_next(mix, cheapest);
    }
}

static void add_class(struct size_mix *mix, struct size_class added)
{
    size_t at = 0;

    if (!(added.count > 0))
        return;
    for (size_t i = 0; added.least_bytes == added.most_bytes && i < mix->class_count; i++) {
        if (mix->classes[i].usual_bytes == added.usual_bytes) {
            mix->classes[i].count += added.count;
            mix->classes[i].bytes += added.bytes;
            mix->classes[i].lead += added.count;
            return;
        }
    }
    while (at < mix->class_count &&
           mix->classes[at].bytes * added.count < added.bytes * mix->classes[at].count)
        at++;
    memmove(&mix->classes[at + 1], &mix->classes[at], (mix->class_count - at) * sizeof added);
    mix->classes[at] = added;
    mix->class_count++;
    size_mix_reduce(mix, SIZE_CLASSES);
}

void size_mix_add(struct size_mix *mix, uint64_t bytes, double count)
{
    add_class(mix, (struct size_class){ count, count * (double)bytes, bytes, bytes, bytes, count });
}

void size_mix_merge(struct size_mix *into, const struct size_mix *from, double scale)
{
    for (size_t i = 0; i < from->class_count; i++) {
        struct size_class class = from->classes[i];

        class.count *= scale;
        class.bytes *= scale;
        class.lead *= scale;
        add_class(into, class);
    }
}

void size_mix_stretch(struct size_mix *mix, double factor)
{
    for (struct size_class *class = mix->classes; class < mix->classes + mix->class_count;
         class ++) {
        uint64_t *sizes[] = { &class->least_bytes, &class->most_bytes, &class->usual_bytes };

        class->bytes *= factor;
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            *sizes[i] = (uint64_t)fmin(round((double)*sizes[i] * factor), 0x1p62);
    }
}

void size_mix_drop_rare(struct size_mix *mix, double share)
{
    double least = share * size_mix_count(mix);

    while (mix->class_count > 1) {
        size_t at = 0, last = mix->class_count - 1;

        for (size_t i = 1; i <= last; i++)
            if (mix->classes[i].count < mix->classes[at].count)
                at = i;
        if (mix->classes[at].count >= least)
            return;
        if (at == last ||
            (at > 0 && gap_after(&mix->classes[at - 1]) < gap_after(&mix->classes[at])))
            at--;
        merge_with_next(mix, at);
    }
}

double size_mix_count(const struct size_mix *mix)
{
    double count = 0;

    for (size_t i = 0; i < mix->class_count; i++)
        count += mix->classes[i].count;
    return count;
}

double size_mix_bytes(const struct size_mix *mix)
{
    double bytes = 0;

    for (size_t i = 0; i < mix->class_count; i++)
        bytes += mix->classes[i].bytes;
    return bytes;
}

uint64_t size_mix_largest(const struct size_mix *mix)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < mix->class_count; i++)
        bytes = max_u64(bytes, mix->classes[i].most_bytes);
    return bytes;
}

const struct size_class *size_mix_commonest(const struct size_mix *mix)
{
    const struct size_class *best = mix->classes;

    for (size_t i = 1; i < mix->class_count; i++)
        if (mix->classes[i].count > best->count)
            best = &mix->classes[i];
    return best;
}

uint64_t size_mix_unit(const struct size_mix *mix)
{
    double least = 0.02 * size_mix_count(mix);
    uint64_t unit = 0;

    for (size_t i = 0; i < mix->class_count; i++)
        if (mix->classes[i].count >= least)
            unit = common_divisor(unit, mix->classes[i].usual_bytes);
    unit &= -unit;
    return unit >= SECTOR_BYTES ? unit : 1;
}

bool size_class_is_regular(const struct size_class *class)
{
    return fabs(mean_of(class) - (double)class->usual_bytes) <= 0.01 * mean_of(class);
}

uint64_t size_nearest(double bytes, uint64_t unit_bytes)
{
    return (uint64_t)fmax(round(bytes / (double)unit_bytes), 1) * unit_bytes;
}

uint64_t size_round_file(uint64_t bytes)
{
    return round_up(bytes, bytes >= 16 * GIB ? GIB : bytes >= MIB ? MIB : 4 * KIB);
}

uint64_t size_class_bytes(const struct size_class *class, uint64_t unit_bytes)
{
    return size_nearest(size_class_is_regular(class) ? (double)class->usual_bytes : mean_of(class),
                        unit_bytes);
}
