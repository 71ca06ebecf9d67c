#include "fit/sample.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"

/* The stretches form groups of 2^halvings, and one of each is kept. Which one is a matter of
 * chance, since a program's rhythm could fool any fixed step. */
static bool is_kept(uint64_t number, unsigned halvings)
{
    for (unsigned level = 0; level < halvings; level++)
        if ((number >> level & 1) != (rng_derive(level, number >> (level + 1)) & 1))
            return false;
    return true;
}

static void halve(struct sample *sample)
{
    size_t kept = 0;

    sample->halvings++;
    for (size_t i = 0; i < SAMPLE_STRETCHES; i++) {
        if (!is_kept(sample->numbers[i], sample->halvings))
            continue;
        memmove(&sample->events[kept * SAMPLE_STRETCH], &sample->events[i * SAMPLE_STRETCH],
                SAMPLE_STRETCH * sizeof *sample->events);
        sample->numbers[kept++] = sample->numbers[i];
    }
    sample->count = kept * SAMPLE_STRETCH;
}

static void begin_stretch(struct sample *sample, uint64_t number)
{
    if (!sample->events)
        sample->events =
            memory_zeroed((size_t)SAMPLE_STRETCH * SAMPLE_STRETCHES, sizeof *sample->events);
    if (is_kept(number, sample->halvings) && sample->count / SAMPLE_STRETCH == SAMPLE_STRETCHES)
        halve(sample);
    sample->keeps = is_kept(number, sample->halvings);
    if (sample->keeps)
        sample->numbers[sample->count / SAMPLE_STRETCH] = number;
}

struct sample_event *sample_next(struct sample *sample)
{
    if (sample->offered % SAMPLE_STRETCH == 0)
        begin_stretch(sample, sample->offered / SAMPLE_STRETCH);
    sample->offered++;
    return sample->keeps ? &sample->events[sample->count++] : NULL;
}

static int compare_times(const void *a, const void *b)
{
    const struct sample_event *first = a, *second = b;

    if (first->time_ns != second->time_ns)
        return first->time_ns < second->time_ns ? -1 : 1;
    return compare_u32(&first->order, &second->order);
}

void sample_finish(struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        sample->events[i].order = (uint32_t)i;
    for (size_t from = 0, to; from < sample->count; from = to) {
        to = from + SAMPLE_STRETCH;
        while (to < sample->count &&
               sample->numbers[to / SAMPLE_STRETCH] == sample->numbers[to / SAMPLE_STRETCH - 1] + 1)
            to += SAMPLE_STRETCH;
        to = min_u64(to, sample->count);
        qsort(&sample->events[from], to - from, sizeof *sample->events, compare_times);
        if (sample->numbers[from / SAMPLE_STRETCH] > 0)
            sample->events[from].flags |= SAMPLE_RESUMES;
    }
}

void sample_free(struct sample *sample)
{
    free(sample->events);
    *sample = (struct sample){ 0 };
}
