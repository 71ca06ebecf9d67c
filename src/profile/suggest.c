#include "profile/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"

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

struct suggestion_text suggestion_text(const struct suggestion *suggestion)
{
    struct suggestion_text result = { "" };

    if (suggestion->best)
        snprintf(result.text, sizeof result.text, "; did you mean %s?", suggestion->best);
    return result;
}
