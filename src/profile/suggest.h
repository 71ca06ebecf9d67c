/* "Did you mean": finds the known name nearest to a mistyped one. Start as { .typed = name }.
 * It owns no memory. */
#pragma once
#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is near */
    size_t distance;
};

struct suggestion_text {
    char text[120];
};

/* The candidate must outlive the suggestion. The first of equally near ones wins, and one that
 * says the opposite never does. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Offers each word of a list that ends with NULL. */
void suggestion_offer_all(struct suggestion *suggestion, const char *const *candidates);

/* For a word that other tools use for a setting: advice that leads to ours. Else NULL. */
const char *suggestion_for_foreign(const char *word);

/* "; did you mean BEST?", or "". */
struct suggestion_text suggestion_text(const struct suggestion *suggestion);
