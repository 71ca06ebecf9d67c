/* An experiment for a test, made the way a batch makes one. */
#pragma once
#include "experiment/experiment.h"
#include "profile/read.h"
#include "support/test.h"

/* Of one time span, whose Experiment and Targets hold this XML. */
static inline struct experiment *experiment_on(const char *targets, const char *elements)
{
    struct experiment *experiment = test_keep(memory_zeroed(1, sizeof *experiment));
    struct diagnostics list = { 0 };
    struct profile *profile = profile_read(
        &(struct profile_request){
            .text = test_format("<Profile><TimeSpans><TimeSpan><Experiment>%s</Experiment>"
                                "<Targets>%s</Targets></TimeSpan></TimeSpans></Profile>",
                                elements, targets) },
        &list);

    if (!profile)
        test_fail("%s", list.items[0].text);
    diagnostics_free(&list);
    experiment_init(experiment, ((struct profile *)test_keep(profile))->spans, 1);
    return experiment;
}
