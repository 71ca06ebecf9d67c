/* A survey in words that a newcomer can act on. Pure. An account owns its memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"
#include "survey/survey.h"

/* In the order in which they are told. */
enum topic { TOPIC_KIND, TOPIC_LIMIT, TOPIC_SUITS, TOPIC_UNSEEN, TOPIC_DOUBT, TOPIC_COUNT };

struct statement {
    enum topic topic;
    char *id; /* "iops-cap"; of a doubt, the check's */
    char *text;
};

struct account {
    struct figure figures[FIGURE_COUNT];
    char *headline;
    char *advice;
    enum check_status trust;
    struct statement *statements; /* by topic; the worst doubt first */
    size_t statement_count;
};

/* `finished` is whether every run of the profile was. */
struct account account_of(const struct survey *survey, bool finished);
void account_free(struct account *account);

const char *topic_name(enum topic topic);

/* A measured figure with its unit, and with no more digits than one short run supports. */
struct units_text account_figure(enum figure_id id, const struct figure *figure);
