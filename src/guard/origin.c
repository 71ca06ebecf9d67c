#include "guard/origin.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/noise.h"

/* What is known of each byte. A scrap is a short stretch of unknown ones. */
enum {
    UNKNOWN = 0,
    PROVEN = NOISE_PROVEN, /* noise, a verification stamp or the counting pattern */
    PLAIN,                 /* zeros or a very short count: harmless, but no sign of diskspd */
    CUT,                   /* copied from a source (-Z) */
};

enum {
    LEAST_ZEROS = 16,
    LEAST_COUNT = 64,           /* longer than the alphabet */
    LEAST_COUNT_FROM_ZERO = 16, /* as each write of the counting pattern starts */
    LEAST_TINY_COUNT = 4,
    WINDOW_BYTES = 32, /* a cut from a source is found by one such piece of it */
    MOST_SCRAP_BYTES = 480,
    NEAR_BYTES = 4096,
    LEAST_TEXT_BYTES = 5,
    LEAST_CERTAIN_TEXT_BYTES = 24, /* noise has a high bit among so many, but for 1 in 2^24 */
};

/* A hash table of the source's consecutive windows. */
struct source_index {
    char *data;
    size_t bytes;
    size_t *slots; /* a window's offset plus 1, or 0 */
    size_t slot_count;
};

/* The slot that has a window with these bytes, or the empty one where it belongs. */
static size_t *slot_for(const struct source_index *source, const void *window)
{
    size_t slot = XXH3_64bits(window, WINDOW_BYTES) % source->slot_count;

    while (source->slots[slot] &&
           memcmp(source->data + source->slots[slot] - 1, window, WINDOW_BYTES) != 0)
        slot = (slot + 1) % source->slot_count;
    return &source->slots[slot];
}

void origin_add_source(struct origin *origin, char *buffer, size_t bytes)
{
    struct source_index *source = ARRAY_APPEND(origin->sources, origin->source_count);

    source->data = buffer;
    source->bytes = bytes;
    source->slot_count = bytes / WINDOW_BYTES * 3 / 2 + 1;
    source->slots = memory_zeroed(source->slot_count, sizeof *source->slots);
    for (size_t at = 0; at + WINDOW_BYTES <= bytes; at += WINDOW_BYTES) {
        size_t *slot = slot_for(source, buffer + at);

        if (*slot == 0)
            *slot = at + 1;
    }
}

void origin_free(struct origin *origin)
{
    for (size_t i = 0; i < origin->source_count; i++) {
        free(origin->sources[i].data);
        free(origin->sources[i].slots);
    }
    free(origin->sources);
    *origin = (struct origin){ 0 };
}

static void find_cuts(const struct source_index *source, const char *data, size_t bytes,
                      unsigned char *known)
{
    for (size_t at = 0; at + WINDOW_BYTES <= bytes; at++) {
        size_t found = memchr(known + at, UNKNOWN, WINDOW_BYTES) ? *slot_for(source, data + at) : 0;

        if (found-- == 0)
            continue;

        size_t before = 0, after = WINDOW_BYTES;
        while (before < at && before < found && known[at - before - 1] == UNKNOWN &&
               data[at - before - 1] == source->data[found - before - 1])
            before++;
        while (at + after < bytes && found + after < source->bytes &&
               data[at + after] == source->data[found + after])
            after++;
        memset(known + at - before, CUT, before + after);
        at += after - WINDOW_BYTES;
    }
}

/* The length of the run in which each byte exceeds the one before by `step`. */
static size_t run_bytes(const unsigned char *data, size_t bytes, unsigned step)
{
    size_t length = 1;

    while (length < bytes && data[length] == (unsigned char)(data[length - 1] + step))
        length++;
    return length;
}

static void find_runs(const struct origin *origin, const unsigned char *data, size_t bytes,
                      unsigned char *known)
{
    for (size_t at = 0, length; at < bytes; at += length) {
        length = data[at] == 0 ? run_bytes(data + at, bytes - at, 0) : 1;
        if (length >= LEAST_ZEROS)
            memset(known + at, PLAIN, length);
    }
    for (size_t at = 0, length; at < bytes; at += length) {
        length = run_bytes(data + at, bytes - at, 1);
        if (length >= (data[at] == 0 ? LEAST_COUNT_FROM_ZERO : LEAST_COUNT))
            memset(known + at, PROVEN, length);
        else if (origin->accepts_scraps && data[at] == 0 && length >= LEAST_TINY_COUNT)
            memset(known + at, PLAIN, length);
    }
}

/* Of a scrap's bytes that are neither zeros nor counting, and so must be noise if they are ours. */
struct byte_counts {
    size_t bytes, high, printable;
};

static struct byte_counts count_bytes(const unsigned char *scrap, size_t bytes)
{
    struct byte_counts counts = { 0 };

    for (size_t at = 0, length; at < bytes; at += length) {
        length = run_bytes(scrap + at, bytes - at, 1);
        if (length > 1 || scrap[at] == 0)
            continue;
        counts.bytes++;
        counts.high += scrap[at] >= 0x80;
        counts.printable += isprint(scrap[at]) || isspace(scrap[at]);
    }
    return counts;
}

static bool is_near(unsigned char kind, const unsigned char *known, size_t bytes, size_t at)
{
    size_t start = at - min_u64(at, NEAR_BYTES);

    return memchr(known + start, kind, min_u64(at + NEAR_BYTES, bytes) - start) != NULL;
}

/* The first unknown byte that cannot be excused as a scrap, or `to`. */
static size_t first_unexplained(const struct origin *origin, const unsigned char *data,
                                const unsigned char *known, size_t bytes, size_t from, size_t to)
{
    struct byte_counts all = { 0 };
    size_t first_scrap = to;

    for (size_t at = from, end; at < to; at = end) {
        const unsigned char *next = memchr(known + at, UNKNOWN, to - at);

        if (!next)
            break;
        at = (size_t)(next - known);
        end = at + run_bytes(next, bytes - at, 0);

        size_t start = at;
        while (start > 0 && known[start - 1] == UNKNOWN)
            start--;

        bool at_cut = (start > 0 && known[start - 1] == CUT) || (end < bytes && known[end] == CUT);

        if (!origin->accepts_scraps || end - start > MOST_SCRAP_BYTES ||
            !(is_near(PROVEN, known, bytes, start) || is_near(CUT, known, bytes, start)))
            return at;
        /* Where a source repeats itself, the ends of a cut are not always matched. */
        if (at_cut && end - start < (size_t)3 * WINDOW_BYTES)
            continue;

        struct byte_counts scrap = count_bytes(data + start, end - start);
        if (scrap.bytes >= LEAST_CERTAIN_TEXT_BYTES && scrap.high == 0)
            return at;
        all.bytes += scrap.bytes;
        all.printable += scrap.printable;
        first_scrap = min_u64(first_scrap, at);
    }
    return all.bytes >= LEAST_TEXT_BYTES && all.printable == all.bytes ? first_scrap : to;
}

size_t origin_find_foreign(const struct origin *origin, const char *data, size_t bytes, size_t from,
                           size_t to)
{
    /* Most data is in whole sectors, which are far quicker to recognise. */
    if (noise_recognised(data + from, to - from))
        return to;

    unsigned char *known = memory_zeroed(bytes, 1);

    find_runs(origin, (const unsigned char *)data, bytes, known);
    noise_prove(data, bytes, known);
    for (size_t i = 0; i < origin->source_count; i++)
        find_cuts(&origin->sources[i], data, bytes, known);

    size_t foreign = first_unexplained(origin, (const unsigned char *)data, known, bytes, from, to);
    free(known);
    return foreign;
}
