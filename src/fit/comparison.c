#include "fit/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/wrap.h"
#include "fit/figures.h"

#define TOLERANCE 0.15

char *comparison_left_out(const struct model *model)
{
    const struct family *total = &model->study->total;
    double count = 0, busy_ns = 0;
    char *list = NULL;

    for (size_t op = 0; op < FIT_OP_COUNT; op++) {
        const struct op_sum *sum = &total->ops[op];
        double lacking = round(sum->count - model_load(model, (enum fit_op)op).count);

        if (op == FIT_CLOSE || lacking <= TOLERANCE * sum->count)
            continue;
        text_append(&list, "%s%s (%s)", list ? ", " : "", fit_op_names[op],
                    units_count((uint64_t)lacking).text);
        count += lacking;
        busy_ns += sum->busy_ns * lacking / sum->count;
    }
    if (!list)
        return text_copy("");

    char *text = text_format("Left out: %s. That is %s%% of the operations", list,
                             figures_percent(count / family_ops(total)).text);

    if (family_busy_ns(total) > 0)
        text_append(&text, ", and %s%% of their time",
                    figures_percent(busy_ns / family_busy_ns(total)).text);
    text_append(&text, ".");
    free(list);
    return text;
}

/* Returns whether the two are too far apart. */
static bool print_row(FILE *out, const char *label, const char *traced, const char *fitted,
                      double difference)
{
    bool is_off = fabs(difference) > TOLERANCE;

    fprintf(out, "%-26s", label);
    figures_cell(out, 12, traced);
    figures_cell(out, 12, fitted);
    fprintf(out, "%+11.0f%%%s\n", round(100 * difference) + 0.0, is_off ? "  !" : "");
    return is_off;
}

static struct units_text size_of(double bytes)
{
    return units_size((uint64_t)fmin(round(bytes), 0x1p63));
}

static bool print_op(const struct model *model, enum fit_op op, double seconds, FILE *out)
{
    const struct study *study = model->study;
    const struct op_sum *sum = &study->total.ops[op];
    struct op_load load = model_load(model, op);
    bool is_off = print_row(out, fit_op_names[op], figures_number(sum->count / seconds).text,
                            figures_number(load.count / seconds).text, load.count / sum->count - 1);

    if (op >= FIT_SIZED_OPS || sum->bytes == 0 || load.count == 0)
        return is_off;
    is_off |= print_row(out, "  bytes", size_of(sum->bytes / seconds).text,
                        size_of(load.bytes / seconds).text, load.bytes / sum->bytes - 1);
    is_off |= print_row(out, "  mean size", size_of(sum->bytes / sum->count).text,
                        size_of(load.bytes / load.count).text,
                        load.bytes / load.count / (sum->bytes / sum->count) - 1);
    if (op == FIT_TRIM)
        return is_off;

    double traced = 0, fitted = load.in_sequence / load.count;

    for (size_t i = 0; i < study->role_count; i++)
        traced += study->roles[i].sequential_share[op] * study->roles[i].counts.ops[op].count /
                  sum->count;

    char *texts[] = { text_format("%.0f%%", 100 * traced), text_format("%.0f%%", 100 * fitted) };

    is_off |= print_row(out, "  sequential", texts[0], texts[1], fitted - traced);
    free(texts[0]);
    free(texts[1]);
    return is_off;
}

void comparison_print(const struct model *model, FILE *out)
{
    const struct study *study = model->study;
    char *left_out = comparison_left_out(model), *caveats = study_caveats(study), *text = NULL;
    bool is_off = false;

    fprintf(out, "%-26s%12s%12s%12s\n", study->seconds > 0 ? "In each second" : "In all", "Trace",
            "Profile", "Difference");
    for (size_t op = 0; op < FIT_OP_COUNT; op++)
        if (op == FIT_FLUSH_ALL ? study->total.ops[op].count > 0
                                : op < FIT_PROFILE_OPS && model_needs(model, (enum fit_op)op))
            is_off |=
                print_op(model, (enum fit_op)op, study->seconds > 0 ? study->seconds : 1, out);
    text_append(&text, "%s%s%s%s",
                is_off ? "The profile is more than 15% off in the rows that are marked. " : "",
                left_out, *left_out && *caveats ? " " : "", caveats);
    if (*text) {
        char *wrapped = wrap_text(text, 0);

        fprintf(out, "%s\n", wrapped);
        free(wrapped);
    }
    free(text);
    free(left_out);
    free(caveats);
}
