#include "fit/overview.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/quote.h"
#include "base/units.h"
#include "base/wrap.h"
#include "fit/figures.h"
#include "fit/study.h"

enum { SHOWN_ROLES = 5, SHOWN_ROWS = 15, MOST_ROWS_OF_ROLE = 5, PATH_COLUMNS = 44 };

static void print_heading(const struct role *role, FILE *out)
{
    const struct family *counts = &role->counts;
    char *example = quote_for_terminal(role->example), *shown = example;
    uint64_t files =
        (uint64_t)round(counts->files * family_distinct_share(counts) + counts->directories);

    while (wrap_width(shown, strlen(shown)) > PATH_COLUMNS || (*shown & 0xc0) == 0x80)
        shown++;
    fprintf(out, "%s: %s%s", role->word, shown > example ? "…" : "", shown);
    if (files > 1 && counts->on_device == 0)
        fprintf(out, " and %s more", units_count(files - 1).text);
    if (use_stays_open(role->behaviour.use))
        fprintf(out, ", %s", units_size((uint64_t)fmin(counts->touched_bytes, 0x1p63)).text);
    fputc('\n', out);
    free(example);
}

static char *describe_pattern(const struct role *role, enum fit_op op)
{
    double share = role->sequential_share[op];

    if (role->counts.ops[op].bytes == 0)
        return text_copy("at the end");

    if (op == FIT_WRITE && role->counts.appends >= 0.95 * role->counts.ops[op].count)
        return text_copy("appends");
    if (share >= 0.95 || share <= 0.05)
        return text_copy(share > 0.5 ? "sequential" : "random");
    return text_format("%.0f%% random", 100 * (1 - share));
}

static char *describe_sizes(const struct size_mix *sizes)
{
    if (sizes->class_count == 0)
        return text_copy("");

    double count = size_mix_count(sizes);
    const struct size_class *commonest = size_mix_commonest(sizes);

    if (commonest->count >= 0.95 * count && size_class_is_regular(commonest))
        return text_copy(units_size(commonest->usual_bytes).text);
    return text_format("~%s", units_size((uint64_t)round(size_mix_bytes(sizes) / count)).text);
}

static void print_row(const struct study *study, const struct role *role, enum fit_op op, FILE *out)
{
    const struct op_sum *sum = &role->counts.ops[op];
    char *sizes = op < FIT_SIZED_OPS ? describe_sizes(&role->counts.sizes[op]) : text_copy("");
    char *pattern = op <= FIT_WRITE ? describe_pattern(role, op) : text_copy("");

    fprintf(out, "  %-15s", fit_op_names[op]);
    figures_cell(out, 11, units_count((uint64_t)sum->count).text);
    figures_cell(out, 10,
                 study->seconds > 0 ? figures_number(sum->count / study->seconds).text : "");
    figures_cell(out, 12, sizes);
    figures_cell(out, 12, pattern);
    if (sum->busy_ns > 0) {
        figures_cell(out, 9, units_time(sum->busy_ns / sum->count).text);
        figures_cell(out, 9, units_time((double)sum->longest_ns).text);
    }
    fputc('\n', out);
    free(sizes);
    free(pattern);
}

/* By its share of the operations or of the time, whichever is more. */
static double weight_of(const struct study *study, const struct op_sum *sum)
{
    return fmax(sum->count / family_ops(&study->total),
                sum->busy_ns / fmax(family_busy_ns(&study->total), 1));
}

/* Marks the heaviest rows that one screen has room for. */
static void choose_rows(const struct study *study, uint32_t rows[MOST_ROLES])
{
    size_t roles = 0;

    for (size_t shown = 0; shown < SHOWN_ROWS; shown++) {
        size_t best_role = 0, best_op = 0;
        double most = 0;

        for (size_t i = 0; i < study->role_count; i++) {
            if (rows[i] ? __builtin_popcount(rows[i]) == MOST_ROWS_OF_ROLE : roles == SHOWN_ROLES)
                continue;
            for (size_t op = 0; op < FIT_OP_COUNT; op++) {
                double weight = weight_of(study, &study->roles[i].counts.ops[op]);

                if (!(rows[i] >> op & 1) && weight > most) {
                    most = weight;
                    best_role = i;
                    best_op = op;
                }
            }
        }
        if (most < 0.001)
            return;
        roles += !rows[best_role];
        rows[best_role] |= 1U << best_op;
    }
}

static void print_table(const struct study *study, FILE *out)
{
    uint32_t rows[MOST_ROLES] = { 0 };
    double rest = family_ops(&study->total);

    choose_rows(study, rows);
    fprintf(out, "%28s%10s%12s%12s%9s%9s\n", "Count", "A second", "Size", "Pattern", "Mean", "Max");
    for (size_t i = 0; i < study->role_count; i++) {
        if (rows[i])
            print_heading(&study->roles[i], out);
        for (size_t op = 0; op < FIT_OP_COUNT; op++) {
            if (rows[i] >> op & 1) {
                print_row(study, &study->roles[i], (enum fit_op)op, out);
                rest -= op == FIT_DURABLE ? 0 : study->roles[i].counts.ops[op].count;
            }
        }
    }
    if (rest > 0)
        fprintf(out, "%-17s%11s\n", "All the rest", units_count((uint64_t)rest).text);
}

bool fit_print_overview(const char *trace_path, FILE *out, struct error *err)
{
    struct study study;
    bool ok = study_read(&study, trace_path, "all", err);

    if (ok) {
        char *text = NULL, *caveats = study_caveats(&study);

        if (study.role_count > 0)
            print_table(&study, out);
        text_append(&text, "%s operations on storage in %s.",
                    study.role_count ? units_count((uint64_t)family_ops(&study.total)).text : "No",
                    units_time((double)study.census.facts.span_ns).text);
        if (study.waiting_share > 0)
            text_append(&text, " The program was waiting for storage %s%% of that time.",
                        figures_percent(study.waiting_share).text);
        if (*caveats)
            text_append(&text, " %s", caveats);

        char *wrapped = wrap_text(text, 0);

        fprintf(out, "%s\n", wrapped);
        free(wrapped);
        free(caveats);
        free(text);
    }
    study_free(&study);
    return ok;
}
