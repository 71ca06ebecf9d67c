#include "fit/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/wrap.h"
#include "fit/comparison.h"
#include "fit/figures.h"
#include "fit/sequences.h"

enum { COLUMNS = 100 };

/* Puts elements side by side for as long as they fit. All text is our own, so none is escaped. */
struct page {
    FILE *out;
    int indent;
    size_t column; /* 0 at the start of a line */
};

static void end_line(struct page *page)
{
    if (page->column > 0)
        fputc('\n', page->out);
    page->column = 0;
}

PRINTF_LIKE(2) static void put(struct page *page, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    char *text = text_vformat(format, args);

    va_end(args);
    if (page->column + strlen(text) > COLUMNS)
        end_line(page);
    page->column += (size_t)fprintf(page->out, "%*s%s", page->column ? 0 : page->indent, "", text);
    free(text);
}

/* A line of its own, which the following lines are indented under. */
static void open_block(struct page *page, const char *tag)
{
    end_line(page);
    put(page, "<%s>", tag);
    end_line(page);
    page->indent += 2;
}

static void close_block(struct page *page, const char *name)
{
    end_line(page);
    page->indent -= 2;
    put(page, "</%s>", name);
    end_line(page);
}

/* Frees the text. */
static void put_comment(struct page *page, char *text)
{
    char *whole = text_format("%*s<!-- %s -->", page->indent, "", text);
    char *wrapped = wrap_text(whole, (size_t)page->indent + 5);

    end_line(page);
    fprintf(page->out, "%s\n", wrapped);
    free(wrapped);
    free(whole);
    free(text);
}

static struct units_text size_text(uint64_t bytes)
{
    static const char *const suffixes[] = { "", "K", "M", "G", "T" };
    struct units_text out;
    size_t unit = 0;

    for (; bytes > 0 && bytes % KIB == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
        bytes /= KIB;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", bytes, suffixes[unit]);
    return out;
}

/* ---- File targets ---- */

static char *range_text(struct size_range range)
{

    return range.least_bytes == range.most_bytes
               ? text_copy(size_text(range.least_bytes).text)
               : text_format("%s..%s", size_text(range.least_bytes).text,
                             size_text(range.most_bytes).text);
}

static void put_set(struct page *page, const struct model_set *set)
{
    char *tag = text_format("FileSet Name=\"%s\" Count=\"%" PRIu64 "\"", set->name, set->count);

    if (set->existing_percent < 100)
        text_append(&tag, " Existing=\"%u\"", set->existing_percent);
    if (set->sizes.class_count == 1) {
        char *range = range_text(model_size_range(&set->sizes, 0));

        text_append(&tag, " Size=\"%s\"", range);
        free(range);
    }
    if (set->per_directory > 0)
        text_append(&tag, " PerDirectory=\"%" PRIu64 "\"", set->per_directory);
    text_append(&tag, "%s%s", set->is_private ? " Private=\"true\"" : "",
                set->kind == SET_KEPT_OPEN ? " KeepOpen=\"true\"" : "");
    if (set->sizes.class_count <= 1) {
        put(page, "<%s/>", tag);
        end_line(page);
    } else {
        open_block(page, tag);
        for (size_t i = 0; i < set->sizes.class_count; i++) {
            struct size_range sizes = model_size_range(&set->sizes, i);
            char *range = range_text(sizes);

            put(page, "<Size Weight=\"%" PRIu32 "\">%s</Size>", sizes.weight, range);
            free(range);
        }
        close_block(page, "FileSet");
    }
    free(tag);
}

/* Whether a step makes another file the current one. */
static bool moves_on(const struct model_step *step)
{
    return step->set != NO_MODEL_SET && step->op != FIT_MISS;
}

/* Whether the scenario leaves the file of this step, and later comes back to it. */
static bool needs_label(const struct model_scenario *scenario, const struct model_step *first)
{
    bool has_left = false;

    for (const struct model_step *step = first; step < scenario->steps + scenario->step_count;
         step++) {
        if (step->file == first->file && has_left)
            return true;
        has_left |= moves_on(step) && step->file != first->file;
    }
    return false;
}

/* The attributes that say which file a step acts on. */
static void add_file(char **tag, const struct model_files *files,
                     const struct model_scenario *scenario, const struct model_step *step)
{
    const struct model_step *current = NULL;
    bool is_picked = false;

    for (const struct model_step *earlier = scenario->steps; earlier < step; earlier++) {
        current = moves_on(earlier) ? earlier : current;
        is_picked |= step->file != NO_FILE && earlier->file == step->file;
    }
    if (step->set == NO_MODEL_SET)
        return;

    const struct model_set *set = &files->sets[step->set];
    bool is_current = current && current->set == step->set && current->file == step->file;
    /* A flush belongs to the file that was just written. */
    bool stays =
        is_current && set->kind == SET_KEPT_OPEN && step->op != FIT_MISS &&
        (set->count == 1 || set->is_private || step->op == FIT_FLUSH || step->op == FIT_DURABLE);

    if (!is_picked && !stays)
        text_append(tag, " Set=\"%s\"", set->name);
    if (step->file != NO_FILE && (is_picked ? !is_current : needs_label(scenario, step)))
        text_append(tag, " File=\"%c\"", 'a' + step->file);
}

static void add_step(char **text, const struct model_files *files,
                     const struct model_scenario *scenario, const struct model_step *step)
{
    static const enum step_kind kinds[FIT_PROFILE_OPS] = {
        [FIT_READ] = DO_READ,
        [FIT_WRITE] = DO_WRITE,
        [FIT_FLUSH] = DO_FLUSH,
        [FIT_DURABLE] = DO_FLUSH,
        [FIT_FLUSH_DIRECTORY] = DO_FLUSH_DIRECTORY,
        [FIT_CREATE] = DO_CREATE,
        [FIT_OPEN] = DO_OPEN,
        [FIT_CLOSE] = DO_CLOSE,
        [FIT_STAT] = DO_STAT,
        [FIT_MISS] = DO_STAT,
        [FIT_TOUCH] = DO_TOUCH,
        [FIT_TRUNCATE] = DO_TRUNCATE,
        [FIT_RENAME] = DO_RENAME,
        [FIT_DELETE] = DO_DELETE,
        [FIT_LIST] = DO_LIST,
        [FIT_MAKE_DIRECTORY] = DO_MAKE_DIRECTORY,
        [FIT_REMOVE_DIRECTORY] = DO_REMOVE_DIRECTORY,
    };
    static const char *const places[] = {
        [AT_START] = "start", [AT_END] = "end", [AT_RANDOM] = "random"
    };
    uint64_t block_bytes = step->block_bytes ? step->block_bytes : step->bytes;
    char *tag = text_copy(step_names[kinds[step->op]]);

    add_file(&tag, files, scenario, step);
    if (step->place != AT_NEXT && !(step->block_bytes > 0 && step->op == FIT_WRITE))
        text_append(&tag, " At=\"%s\"", places[step->place]);
    if (step->bytes > 0)
        text_append(&tag, " Bytes=\"%s\"", size_text(step->bytes).text);
    /* A file that stays open keeps its size, or the other steps would find it empty. */
    if (step->op == FIT_TRUNCATE && step->file == NO_FILE)
        text_append(&tag, " Bytes=\"%s\"",
                    size_text(size_mix_largest(&files->sets[step->set].sizes)).text);
    if (step->block_bytes > 0 ? block_bytes != MODEL_USUAL_BLOCK_BYTES
                              : block_bytes > MODEL_USUAL_BLOCK_BYTES)
        text_append(&tag, " BlockSize=\"%s\"", size_text(block_bytes).text);
    if (step->op == FIT_DURABLE ||
        (step->data_only && (step->op == FIT_FLUSH || step->op == FIT_FLUSH_DIRECTORY)))
        text_append(&tag, " Kind=\"data\"");
    if (step->op == FIT_MISS)
        text_append(&tag, " Missing=\"true\"");
    if (step->replaces)
        text_append(&tag, " Over=\"%s\"", files->sets[step->set].name);
    if (step->repeat > 1)
        text_append(&tag, " Repeat=\"%" PRIu64 "\"", step->repeat);
    text_append(text, "<%s/>", tag);
    free(tag);
}

static void put_scenario(struct page *page, const struct model_target *target,
                         const struct model_scenario *scenario)
{
    const struct model_files *files = &target->files;
    char *tag = text_format("Scenario Name=\"%s\"", scenario->name);
    /* The weights are the counts in the trace, unless those are too large for a profile. */
    double weight = scenario->count / ceil(target->pieces / 1e8);
    bool is_done = false;

    if (files->scenario_count > 1)
        text_append(&tag, " Weight=\"%.0f\"", fmax(weight, 1));
    if (scenario->step_count <= 2) {
        char *line = text_format("<%s>", tag);

        for (size_t i = 0; i < scenario->step_count; i++)
            add_step(&line, files, scenario, &scenario->steps[i]);
        text_append(&line, "</Scenario>");
        is_done = (size_t)page->indent + strlen(line) <= COLUMNS;
        if (is_done)
            put(page, "%s", line);
        end_line(page);
        free(line);
    }
    if (!is_done) {
        open_block(page, tag);
        for (size_t i = 0; i < scenario->step_count; i++) {
            char *step = NULL;

            add_step(&step, files, scenario, &scenario->steps[i]);
            put(page, "%s", step);
            free(step);
        }
        close_block(page, "Scenario");
    }
    free(tag);
}

static void put_files(struct page *page, const struct model_target *target)
{
    const struct model_files *files = &target->files;

    if (files->ends_with_names)
        put(page, "<Passes>1</Passes>");
    open_block(page, "FileSets");
    for (size_t i = 0; i < files->set_count; i++)
        put_set(page, &files->sets[i]);
    close_block(page, "FileSets");
    open_block(page, files->scenario_count > 1 ? "Scenarios Order=\"even\"" : "Scenarios");
    for (size_t i = 0; i < files->scenario_count; i++)
        put_scenario(page, target, &files->scenarios[i]);
    close_block(page, "Scenarios");
}

/* ---- Block targets ---- */

/* Whether reads and writes each have sizes of their own. */
static bool has_two_mixes(const struct model_block *block)
{
    const size_t *counts = block->size_counts;

    return counts[FIT_READ] > 0 && counts[FIT_WRITE] > 0 &&
           (counts[FIT_READ] + counts[FIT_WRITE] > 2 ||
            block->sizes[FIT_READ]->bytes != block->sizes[FIT_WRITE]->bytes);
}

static void put_sizes(struct page *page, const struct model_block *block)
{
    const size_t *counts = block->size_counts;
    bool has_both = has_two_mixes(block);
    uint64_t first_bytes = block->sizes[counts[FIT_READ] ? FIT_READ : FIT_WRITE]->bytes;

    /* A BlockSize above the alignment would be taken for a slip, and earn a warning. */
    if (counts[FIT_READ] <= 1 && counts[FIT_WRITE] <= 1 && block->align_bytes >= first_bytes &&
        !has_both) {
        put(page, "<BlockSize>%s</BlockSize>", size_text(first_bytes).text);
        return;
    }
    open_block(page, "BlockSizes");
    for (size_t op = FIT_READ; op <= FIT_WRITE; op++)
        for (size_t i = 0; i < counts[op] && (has_both || op == FIT_READ || !counts[FIT_READ]); i++)
            put(page, "<Size%s Weight=\"%u\">%s</Size>",
                !has_both        ? ""
                : op == FIT_READ ? " For=\"read\""
                                 : " For=\"write\"",
                block->sizes[op][i].weight, size_text(block->sizes[op][i].bytes).text);
    close_block(page, "BlockSizes");
}

static void put_offsets(struct page *page, const struct model_target *target)
{
    const struct model_block *block = &target->block;
    unsigned reads = block->random_percent[FIT_READ], writes = block->random_percent[FIT_WRITE];

    bool is_separate = reads != writes || (has_two_mixes(block) && reads < 100);

    if (is_separate)
        put(page, "<SeparateCursors>true</SeparateCursors>");
    if (reads + writes == 0 && target->threads > 1)
        put(page, "<ThreadStride>%s</ThreadStride>",
            size_text(round_down(block->file_bytes / target->threads, block->align_bytes)).text);
    if (reads + writes == 0)
        return;
    put(page, "<Random>%s</Random>", size_text(block->align_bytes).text);
    if (reads != writes) {
        put(page, "<ReadRandomRatio>%u</ReadRandomRatio>", reads);
        put(page, "<WriteRandomRatio>%u</WriteRandomRatio>", writes);
    } else if (reads < 100) {
        put(page, "<RandomRatio>%u</RandomRatio>", reads);
    }
    if (block->hot_count == 0)
        return;
    open_block(page, "Distribution><Percent");
    for (size_t i = 0; i < block->hot_count; i++)
        put(page, "<Range IO=\"%u\">%u</Range>", block->hot[i].io_percent,
            block->hot[i].size_percent);
    close_block(page, "Percent></Distribution");
}

static void put_block(struct page *page, const struct model_target *target)
{
    const struct model_block *block = &target->block;

    put(page, "<RequestCount>%" PRIu32 "</RequestCount>", block->depth);
    end_line(page);
    put(page, "<FileSize>%s</FileSize>", size_text(block->file_bytes).text);
    if (block->grows)
        put(page, "<Prepare>empty</Prepare>");
    if (block->write_percent > 0)
        put(page, "<WriteRatio>%u</WriteRatio>", block->write_percent);
    if (block->trim_percent > 0)
        put(page, "<TrimRatio>%u</TrimRatio>", block->trim_percent);
    if (block->flush_every > 0)
        put(page, "<FlushEvery%s>%" PRIu64 "</FlushEvery>",
            block->flushes_metadata ? " Metadata=\"true\"" : "", block->flush_every);
    put_sizes(page, block);
    put_offsets(page, target);
}

/* ---- The whole ---- */

static void put_rate(struct page *page, double per_second)
{
    static const struct {
        double seconds;
        const char *attribute;
    } periods[] = { { 1, "" }, { 60, " Per=\"60s\"" }, { 3600, " Per=\"3600s\"" } };
    size_t i = 0;

    while (i + 1 < COUNT_OF(periods) && per_second * periods[i].seconds < 50)
        i++;
    put(page, "<Rate%s>%.0f</Rate>", periods[i].attribute,
        fmin(fmax(per_second * periods[i].seconds, 1), 1e9));
}

static char *describe_target(const struct model *model, const struct model_target *target)
{
    const struct family *total = &model->study->total;
    double ops = 0;

    for (size_t op = 0; op < FIT_OP_COUNT; op++)
        ops += op == FIT_DURABLE ? 0 : target->loads[op].count;

    char *text = text_format("%s%% of the operations",
                             figures_percent(fmin(ops / family_ops(total), 1)).text);

    if (family_busy_ns(total) > 0)
        text_append(&text, ", and %s%% of the time that they took",
                    figures_percent(fmin(target->busy_ns / family_busy_ns(total), 1)).text);
    text_append(&text, ".%s%s",
                target->block.guesses_depth ? " The trace does not tell the depth." : "",
                target->files.ends_with_names ? " The run ends once all its files are made." : "");
    if (target->loads[FIT_DURABLE].count > 0 && !target->write_through)
        text_append(&text, " A flush stands for each write with O_DSYNC.");
    if (fabs(target->direct_share - target->direct) > 0.02)
        text_append(&text, " %s%% of its I/O was direct, and here %s is.",
                    figures_percent(target->direct_share).text, target->direct ? "all" : "none");
    if (target->files.grown_bytes >= (double)MIB)
        text_append(&text, " A run appends %s, and more under a higher Load.",
                    units_size((uint64_t)fmin(target->files.grown_bytes, 0x1p63)).text);
    return text;
}

static void put_target(struct page *page, const struct model *model,
                       const struct model_target *target)
{
    uint32_t copies = target->is_block ? target->block.copies : 1;
    char *tag = text_format("Target Name=\"%s\"", target->name);

    if (copies > 1)
        text_append(&tag, " Count=\"%" PRIu32 "\"", copies);
    put_comment(page, describe_target(model, target));
    open_block(page, tag);
    if (model->study->seconds > 0)
        put_rate(page, target->pieces / model->study->seconds / copies);
    if (target->threads > 1)
        put(page, "<ThreadsPerFile>%" PRIu32 "</ThreadsPerFile>", target->threads);
    if (target->direct)
        put(page, "<DisableOSCache>true</DisableOSCache>");
    if (target->write_through)
        put(page, "<WriteThrough>true</WriteThrough>");
    if (target->loads[FIT_WRITE].count > 0)
        put(page, "<WriteBufferContent><Pattern>unique</Pattern></WriteBufferContent>");
    (target->is_block ? put_block : put_files)(page, target);
    close_block(page, "Target");
    free(tag);
}

static char *describe_trace(const struct model *model)
{
    const struct study *study = model->study;
    double ops = family_ops(&study->total), peak = 0;
    char *text = text_format("Fitted to %s operations", units_count((uint64_t)ops).text);

    if (study->seconds > 0) {
        text_append(&text, " in %s", units_time(study->seconds * 1e9).text);
        peak = study->census.busiest_second / (ops / study->seconds);
    }
    text_append(&text, ". Give it a directory.");
    if (study->seconds == 0)
        text_append(&text, " The trace has no times, so it runs as fast as it can.");
    else
        text_append(&text, " Each Rate is the recorded mean.");
    if (study->seconds >= 3 && peak >= 1.2)
        text_append(&text, " The busiest second had %.0f%% of that, which Load can stand for.",
                    100 * peak);
    if (model->target_count > 1)
        text_append(&text,
                    " Put a limit on *.p99, for each target: in p99 a quick one hides a slow one.");
    return text;
}

void print_profile(const struct model *model, FILE *out)
{
    struct page page = { .out = out };
    char *left_out = comparison_left_out(model), *caveats = study_caveats(model->study);

    open_block(&page, "Profile");
    put_comment(&page, describe_trace(model));
    if (*left_out)
        put_comment(&page, text_copy(left_out));
    if (*caveats)
        put_comment(&page, text_copy(caveats));
    put(&page, "<Defaults><Target><Path>*1</Path></Target></Defaults>");
    open_block(&page, "TimeSpans");
    open_block(&page, "TimeSpan");
    if (model->duration_s > 0)
        put(&page, "<Warmup>%us</Warmup><Duration>%us</Duration>", model->warmup_s,
            model->duration_s);
    else
        put(&page, "<PartialPasses>true</PartialPasses>");
    put(&page, "<MeasureLatency>true</MeasureLatency>");
    open_block(&page, "Targets");
    for (size_t i = 0; i < model->target_count; i++)
        put_target(&page, model, &model->targets[i]);
    close_block(&page, "Targets");
    close_block(&page, "TimeSpan");
    close_block(&page, "TimeSpans");
    close_block(&page, "Profile");
    free(left_out);
    free(caveats);
}
