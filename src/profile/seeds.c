#include "profile/seeds.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "profile/document.h"

/* The random I/O of one target in one time span. */
struct walk {
    uint64_t key; /* of all that decides where it goes, but for the threads' numbers */
    size_t span;
    const struct target_spec *target;
    uint64_t first_thread, end_thread;
};

static int compare_walks(const void *left, const void *right)
{
    const struct walk *a = left, *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->span > b->span) - (a->span < b->span);
}

/* The block size is left out: the same draws land at the same places, whatever their alignment.
 * Passes goes everywhere in any order, so another seed would not help it. */
static void add_walks(const struct span_spec *span, size_t number, struct walk **walks,
                      size_t *count)
{
    uint64_t threads = 0;

    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        const uint64_t facts[] = { span->seed, i, target->block.base_offset,
                                   target->block.max_offset };
        uint64_t first = span->thread_count ? 0 : threads;

        threads = span->thread_count ? span->thread_count : threads + target->threads.count;
        if (target->block.random_percent > 0 && target->block.passes == 0)
            *ARRAY_APPEND(*walks, *count) =
                (struct walk){ XXH3_64bits_withSeed(target->place.path, strlen(target->place.path),
                                                    XXH3_64bits(facts, sizeof facts)),
                               number, target, first, threads };
    }
}

/* To read back with Verify what an earlier time span wrote, retracing it is the point. */
static bool retraces(const struct walk *earlier, const struct walk *later)
{
    return earlier->key == later->key && earlier->first_thread < later->end_thread &&
           later->first_thread < earlier->end_thread &&
           !(later->target->data.verify && later->target->block.write_percent == 0);
}

void seeds_check(const struct profile *profile, struct diagnostics *list)
{
    struct walk *walks = NULL;
    const struct walk *first = NULL;
    size_t count = 0;
    size_t repeats = 0;

    for (size_t i = 0; i < profile->span_count; i++) {
        const struct span_spec *span = &profile->spans[i];

        if (!span->experiment && (span->warmup_ns > 0 || span->duration_ns > 0))
            add_walks(span, i, &walks, &count);
    }
    if (count > 1)
        qsort(walks, count, sizeof *walks, compare_walks);
    for (size_t i = 1; i < count; i++) {
        if (retraces(&walks[i - 1], &walks[i])) {
            repeats++;
            first = first && first->span <= walks[i].span ? first : &walks[i];
        }
    }
    if (first)
        diagnose_warning(list, profile->document->spans[first->span]->origin,
                         "the time span %s repeats the random offsets of %s on %s%s, so a cache "
                         "may serve it; give each time span its own RandSeed [W13]",
                         profile->spans[first->span].name, profile->spans[first[-1].span].name,
                         first->target->place.path,
                         repeats > 1 ? ", and is not the only such case" : "");
    free(walks);
}
