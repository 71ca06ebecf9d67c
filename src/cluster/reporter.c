#include "cluster/reporter.h"

#include <stdlib.h>

#include "cluster/calls.h"
#include "cluster/link.h"
#include "cluster/member.h"

static void post(const struct reporter *reporter, enum call call, uint64_t place,
                 const struct snapshot *snapshot)
{
    char *text = member_pack_snapshot(snapshot);

    link_post(&(struct message){ (int)call, { reporter->run, place, snapshot->is_last }, text });
    free(text);
}

/* Any but the last can be left out, since the next one holds its figures too. */
static void post_interval(void *context, const struct span_spec *span,
                          const struct snapshot *snapshot)
{
    const struct reporter *reporter = context;

    (void)span;
    if (snapshot->is_last || !link_is_congested())
        post(reporter, CALL_INTERVAL, member_place_of(snapshot, reporter->every_ns), snapshot);
}

static bool is_asked(void *context)
{
    return link_times_asked() > ((const struct reporter *)context)->answered &&
           !link_is_congested();
}

static void post_answer(void *context, const struct span_spec *span,
                        const struct snapshot *snapshot)
{
    struct reporter *reporter = context;

    (void)span;
    reporter->answered = link_times_asked();
    post(reporter, CALL_FIGURES, reporter->answered, snapshot);
}

void reporter_observe(struct reporter *reporter, struct observer observers[MOST_OBSERVERS])
{
    if (reporter->every_ns > 0)
        observers[OBSERVER_LIVE] = (struct observer){ reporter, post_interval, reporter->every_ns,
                                                      .follows_stages = true };
    observers[OBSERVER_SAVE] =
        (struct observer){ reporter, post_answer, .asks = is_asked, .in_detail = true };
}

void reporter_answer_with(struct reporter *reporter, const struct outcome *outcome)
{
    if (is_asked(reporter))
        post_answer(reporter, NULL, &(struct snapshot){ .stages[STAGE_MEASURE] = *outcome });
}
