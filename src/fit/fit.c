#include "fit/fit.h"

#include <math.h>

#include "fit/blocks.h"
#include "fit/comparison.h"
#include "fit/print.h"
#include "fit/scenarios.h"

enum { WARMUP_S = 2, SHORTEST_RUN_S = 10, LONGEST_RUN_S = 60 };

/* No limit passes while a scenario has never run, and a search may go down to a tenth of the load.
 * So what a run would hold less than 20 times is no scenario of its own, unless the program does
 * little else. */
static double least_count(const struct model *model)
{
    enum { LEAST_IN_TRACE = 5, LEAST_IN_RUN = 20 };
    const struct study *study = model->study;
    double most = 0;

    for (size_t op = 0; op < FIT_PROFILE_OPS; op++)
        most = fmax(most, study->total.ops[op].count);
    return fmin(fmax(LEAST_IN_TRACE, LEAST_IN_RUN * study->seconds / model->duration_s), most / 10);
}

bool fit_study(const struct study *study, const char *name, FILE *profile, FILE *comparison,
               struct error *err)
{
    struct model model = {
        .study = study,
        .warmup_s = WARMUP_S,
        .duration_s = (unsigned)fmin(fmax(round(study->seconds), SHORTEST_RUN_S), LONGEST_RUN_S),
    };
    bool is_block[MOST_ROLES] = { 0 };

    model.least_count = least_count(&model);
    blocks_fit(&model, is_block);
    scenarios_fit(&model, is_block);

    bool ok = model.target_count > 0 ||
              error_input(err, "%s holds %s", name,
                          study->role_count > 0 ? "too little that a profile could issue"
                                                : "no operations on storage");

    if (ok) {
        print_profile(&model, profile);
        comparison_print(&model, comparison);
    }
    model_free(&model);
    return ok;
}

bool fit_trace(const char *path, const char *disk, FILE *profile, FILE *comparison,
               struct error *err)
{
    struct study study;
    bool ok =
        study_read(&study, path, disk, err) && fit_study(&study, path, profile, comparison, err);

    study_free(&study);
    return ok;
}
