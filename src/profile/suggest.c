#include "profile/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"

enum { LONGEST = 63 };

static int lower(char c)
{
    return tolower((unsigned char)c);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST + 1][LONGEST + 1] = { { 0 } };

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t best = i + j;

            if (i && j) {
                best = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = min_u64(best,
                               cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]) ? 1U : 0U));
            }
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                best = min_u64(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

static bool is_negative(const char *word)
{
    return strncasecmp(word, "dis", 3) == 0 || strncasecmp(word, "no", 2) == 0;
}

static bool has_only(const char *text, const char *word, const char *other)
{
    return strcasestr(text, word) && !strcasestr(text, other);
}

/* As MinFileSize and MaxFileSize, or UseOSCache and DisableOSCache. */
static bool are_opposites(const char *typed, const char *candidate, size_t distance)
{
    static const char *const pairs[][2] = { { "read", "write" },
                                            { "min", "max" },
                                            { "sequential", "random" } };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        for (size_t side = 0; side < 2; side++)
            if (has_only(typed, pairs[i][side], pairs[i][!side]) &&
                has_only(candidate, pairs[i][!side], pairs[i][side]))
                return true;
    return distance > 1 && is_negative(typed) != is_negative(candidate);
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t length = strlen(candidate);

    if (typed_length > LONGEST || length > LONGEST || length == 0)
        return;

    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    size_t shorter = min_u64(typed_length, length);
    bool part = shorter >= 4 && (strcasestr(candidate, suggestion->typed) ||
                                 strcasestr(suggestion->typed, candidate));
    bool near = distance <= (shorter + 2) / 3 + (shorter >= 8) && distance < shorter;

    if (are_opposites(suggestion->typed, candidate, distance))
        return;
    /* Of two that are equally near, one that the typed text begins is the likelier. */
    distance = 2 * distance + (strncasecmp(candidate, suggestion->typed, typed_length) != 0);
    if ((near || part) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void suggestion_offer_all(struct suggestion *suggestion, const char *const *candidates)
{
    for (; *candidates; candidates++)
        suggestion_offer(suggestion, *candidates);
}

const char *suggestion_for_foreign(const char *word)
{
    /* From fio, Iometer, vdbench and plain English. Only a word that takes the same value as ours
     * gets "did you mean". */
    static const struct {
        const char *words, *advice;
    } foreign[] = {
        { "QueueDepth Depth iodepth qd OutstandingIOs Outstanding", "did you mean RequestCount?" },
        { "Threads Workers numjobs Jobs", "did you mean ThreadsPerFile?" },
        { "bs xfersize TransferSize IoSize RequestSize", "did you mean BlockSize?" },
        { "Size", "did you mean FileSize?" },
        { "filename File Device Disk lun", "did you mean Path?" },
        { "runtime elapsed", "did you mean Duration?" },
        { "ramp_time RampUp RampTime", "did you mean Warmup?" },
        { "direct DirectIO Unbuffered", "did you mean DisableOSCache?" },
        { "rwmixwrite WritePercent WritePercentage Writes", "did you mean WriteRatio?" },
        { "rate_iops iorate Iops", "did you mean Rate?" },
        { "offset", "did you mean BaseFileOffset?" },
        { "Seed", "did you mean RandSeed?" },
        { "ReadRatio ReadPercent ReadPercentage Reads rwmixread rdpct",
          "give WriteRatio, which is the rest: 70% reads is a WriteRatio of 30" },
        { "rw readwrite", "WriteRatio sets the share of writes, and Random makes offsets random" },
        { "Sequential SequentialRatio SequentialPercent",
          "I/O is sequential unless Random is given, and RandomRatio is the percentage that is "
          "not" },
        { "seekpct percentage_random RandomPercent",
          "Random makes all I/O random, and RandomRatio a percentage of it" },
        { "buffered Cache OSCache UseOSCache EnableOSCache",
          "the page cache is used unless DisableOSCache is true" },
        { "Bandwidth MBps bw", "Throughput limits each thread, and takes a value such as 50MB/s" },
        { "ioengine Engine", "Backend chooses auto, io_uring, libaio or sync" },
        { "fsync fdatasync", "FlushEvery calls fdatasync after that many writes" },
    };
    size_t length = strlen(word);

    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        for (const char *at = foreign[i].words; *at; at += strspn(at, " ")) {
            size_t own = strcspn(at, " ");

            if (own == length && strncasecmp(at, word, length) == 0)
                return foreign[i].advice;
            at += own;
        }
    return NULL;
}

struct suggestion_text suggestion_text(const struct suggestion *suggestion)
{
    struct suggestion_text result = { "" };

    if (suggestion->best)
        snprintf(result.text, sizeof result.text, "; did you mean %s?", suggestion->best);
    return result;
}
