#include "profile/diff.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "base/notice.h"
#include "base/quote.h"
#include "profile/compare.h"
#include "profile/files.h"
#include "profile/groups.h"
#include "profile/read.h"

PRINTF_LIKE(2) static void say(struct names *lines, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    *ARRAY_APPEND(lines->items, lines->count) = text_vformat(format, args);
    va_end(args);
}

/* `owner` is "", "peak." or "peak.data.". */
static void say_difference(struct names *lines, const char *owner,
                           const struct profile_difference *item)
{
    say(lines, "%s%s: %s, now %s", owner, item->key, item->before, item->after);
}

static void diff_settings(struct names *lines, const char *owner, const struct node *before,
                          const struct node *after)
{
    struct profile_differences found = compare_settings(before, after, true);

    for (size_t i = 0; i < found.count; i++)
        say_difference(lines, owner, &found.items[i]);
    profile_differences_free(&found);
}

/* Limits. */

/* Marks the limit in `spec` that `wanted` matches, if there is one left. */
static const struct require_spec *take_limit(const struct experiment_spec *spec, bool *taken,
                                             const struct require_spec *wanted, bool same_value)
{
    for (size_t i = 0; i < spec->requirement_count; i++) {
        const struct require_spec *limit = &spec->requirements[i];

        if (!taken[i] && limit->kind == wanted->kind &&
            strcmp(limit->metric, wanted->metric) == 0 &&
            (!same_value || limit->limit == wanted->limit)) {
            taken[i] = true;
            return limit;
        }
    }
    return NULL;
}

static void diff_limits(struct names *lines, const char *owner, const struct span_spec *before,
                        const struct span_spec *after)
{
    static const struct experiment_spec none;
    const struct experiment_spec *was = before->experiment ? before->experiment : &none;
    const struct experiment_spec *is = after->experiment ? after->experiment : &none;
    bool *kept = memory_zeroed(was->requirement_count, sizeof *kept);
    bool *taken = memory_zeroed(is->requirement_count, sizeof *taken);

    for (size_t i = 0; i < was->requirement_count; i++)
        kept[i] = take_limit(is, taken, &was->requirements[i], true) != NULL;
    for (size_t i = 0; i < was->requirement_count; i++) {
        if (kept[i])
            continue;

        const struct require_spec *changed = take_limit(is, taken, &was->requirements[i], false);

        say(lines, "%sExperiment.Require: %s, now %s", owner, was->requirements[i].text,
            changed ? changed->text : "none");
    }
    for (size_t i = 0; i < is->requirement_count; i++)
        if (!taken[i])
            say(lines, "%sExperiment.Require: none, now %s", owner, is->requirements[i].text);
    free(kept);
    free(taken);
}

/* Time spans and targets that come, go or move. */

/* The size of the group that the target is in or beyond the end of, among those of `span`. */
static size_t group_size(const struct node *span, const char *member, struct value_text *stem)
{
    FOR_EACH_NODE (target, span, F_TARGET) {
        size_t size = groups_run_from(target, stem);

        if (size > 0 && name_is_member(member, stem->text))
            return size;
    }
    return 0;
}

/* A group that only grew or shrank is told once, at its last target. Returns whether it did. */
static bool say_count(struct names *lines, const char *owner, const struct node *member,
                      const struct node *before, const struct node *after)
{
    struct value_text name = node_name(member), stem, other_stem;
    size_t was = group_size(before, name.text, &stem);
    size_t is = group_size(after, name.text, &other_stem);

    if (was == 0 || is == 0 || strcmp(stem.text, other_stem.text) != 0)
        return false;

    uint64_t number = strtoull(name.text + strlen(stem.text), NULL, 10);

    if (number == (was > is ? was : is))
        say(lines, "%s%s.Count: %zu, now %zu", owner, stem.text, was, is);
    return number <= (was > is ? was : is);
}

static void diff_membership(struct names *lines, const char *owner, enum field_id id,
                            const struct node *before, const struct node *after,
                            const struct node *const *matches)
{
    const char *noun = id == F_SPAN ? "a time span" : "a target";
    bool *remains = memory_zeroed(node_count(before, id), sizeof *remains);

    FOR_EACH_NODE (member, after, id) {
        if (matches[member->number - 1])
            remains[matches[member->number - 1]->number - 1] = true;
        else if (id == F_SPAN || !say_count(lines, owner, member, before, after))
            say(lines, "%s%s: none, now %s", owner, node_name(member).text, noun);
    }
    FOR_EACH_NODE (member, before, id)
        if (!remains[member->number - 1] &&
            (id == F_SPAN || !say_count(lines, owner, member, before, after)))
            say(lines, "%s%s: %s, now none", owner, node_name(member).text, noun);
    if (compare_is_reordered(matches, node_count(after, id)))
        say(lines, "%s%s: in one order, now in another", owner, fields[fields[id].parent].name);
    free(remains);
}

/* Targets. */

static struct profile_difference *find_equal(const struct profile_differences *found,
                                             const struct profile_difference *wanted)
{
    for (struct profile_difference *item = found->items; item < found->items + found->count; item++)
        if (strcmp(item->key, wanted->key) == 0 && strcmp(item->before, wanted->before) == 0 &&
            strcmp(item->after, wanted->after) == 0)
            return item;
    return NULL;
}

/* What changed alike in all of a group is told once, under its stem. Returns the target after it.
 */
static const struct node *diff_group(struct names *lines, const char *span_owner, const char *stem,
                                     const struct node *target, size_t size,
                                     const struct node *const *matches)
{
    struct profile_differences *found = memory_zeroed(size, sizeof *found);
    struct profile_differences common = { 0 }; /* borrows its texts */
    char *owner = text_format("%s%s.", span_owner, stem);

    for (size_t i = 0; i < size; i++, target = node_next(target))
        if (matches[i])
            found[i] = compare_settings(matches[i], target, true);
    for (size_t i = 0; i < found->count; i++) {
        bool everywhere = true;

        for (size_t other = 1; everywhere && other < size; other++)
            everywhere = !matches[other] || find_equal(&found[other], &found->items[i]);
        if (everywhere) {
            say_difference(lines, owner, &found->items[i]);
            *ARRAY_APPEND(common.items, common.count) = found->items[i];
        }
    }
    for (size_t i = 0; i < size; i++) {
        free(owner);
        owner = text_format("%s%s%zu.", span_owner, stem, i + 1);
        for (size_t j = 0; j < found[i].count; j++)
            if (!find_equal(&common, &found[i].items[j]))
                say_difference(lines, owner, &found[i].items[j]);
    }
    for (size_t i = 0; i < size; i++)
        profile_differences_free(&found[i]);
    free(common.items);
    free(found);
    free(owner);
    return target;
}

static void diff_targets(struct names *lines, const char *span_owner, const struct node *before,
                         const struct node *after)
{
    const struct node **matches = compare_match(before, after, F_TARGET);

    diff_membership(lines, span_owner, F_TARGET, before, after, matches);
    for (const struct node *target = node_find(after, F_TARGET); target;) {
        const struct node *const *match = &matches[target->number - 1];
        struct value_text stem;
        size_t size = groups_run_from(target, &stem);

        if (size > 0) {
            target = diff_group(lines, span_owner, stem.text, target, size, match);
            continue;
        }

        char *owner = text_format("%s%s.", span_owner, node_name(target).text);

        if (*match)
            diff_settings(lines, owner, *match, target);
        free(owner);
        target = node_next(target);
    }
    free(matches);
}

static struct names diff_profiles(const struct profile *before, const struct profile *after)
{
    const struct node *old_root = before->document->root, *root = after->document->root;
    const struct node **matches = compare_match(old_root, root, F_SPAN);
    struct names lines = { 0 };

    diff_settings(&lines, "", old_root, root);
    diff_membership(&lines, "", F_SPAN, old_root, root, matches);
    FOR_EACH_NODE (span, root, F_SPAN) {
        const struct node *match = matches[span->number - 1];

        if (!match)
            continue;

        char *owner = text_format("%s.", node_name(span).text);

        diff_settings(&lines, owner, match, span);
        diff_limits(&lines, owner, &before->spans[match->number - 1],
                    &after->spans[span->number - 1]);
        diff_targets(&lines, owner, match, span);
        free(owner);
    }
    free(matches);
    return lines;
}

/* The two files. */

struct side {
    const char *name;
    char *path;
    struct xml_source source;
    bool is_loaded;
    struct profile *profile;
};

static void print_errors(const struct diagnostics *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_error)
            notice_error("%s", list->items[i].text);
}

/* A result describes a finished run, so the rules need not allow its profile. A profile must pass
 * them, or a misspelt element would be no difference. */
static struct profile *read_side(const struct side *side, struct profile_request request)
{
    struct diagnostics list = { 0 }, as_stored = { 0 };

    request.purpose = PURPOSE_PRINT;
    request.path = side->path ? side->path : "-";
    request.source = &side->source;
    request.target_count = 0;

    struct profile *profile = profile_read(&request, &list);

    request.purpose = PURPOSE_STORED;
    if (!profile && (profile = profile_read(&request, &as_stored)) &&
        !profile->document->from_result) {
        profile_free(profile);
        profile = NULL;
    }
    if (!profile) {
        print_errors(&list);
        if (request.edit_count + request.variants.count + request.only.count + request.skip.count >
            0)
            notice_info("that is in %s", side->name);
    }
    diagnostics_free(&list);
    diagnostics_free(&as_stored);
    return profile;
}

static bool open_side(struct side *side, const struct profile_request *request)
{
    struct diagnostics list = { 0 };

    side->is_loaded = files_load(side->name, true, &side->path, &side->source, &list);
    print_errors(&list);
    diagnostics_free(&list);
    side->profile = side->is_loaded ? read_side(side, *request) : NULL;
    return side->profile != NULL;
}

/* `told` is sorted. Returns how many lines were new. */
static size_t print_lines(FILE *out, const struct names *lines, const char *variant,
                          const struct names *told)
{
    size_t printed = 0;

    for (char **line = lines->items; line < lines->items + lines->count; line++) {
        if (told->count > 0 && bsearch(line, told->items, told->count, sizeof *line, names_compare))
            continue;

        char *shown = quote_for_terminal(*line);

        fprintf(out, variant ? "%s (with variant %s)\n" : "%s\n", shown, variant);
        free(shown);
        printed++;
    }
    return printed;
}

/* Adds to `count` what the variant changes, beyond what has been told. */
static bool diff_variant(FILE *out, const struct side sides[2], struct profile_request request,
                         char *variant, const struct names *told, size_t *count)
{
    request.variants = (struct names){ &variant, 1 };

    struct profile *before = read_side(&sides[0], request);
    struct profile *after = read_side(&sides[1], request);
    bool read = before && after;

    if (read) {
        struct names lines = diff_profiles(before, after);

        *count += print_lines(out, &lines, variant, told);
        names_free(&lines);
    }
    profile_free(before);
    profile_free(after);
    return read;
}

/* A variant that only one side has changes no run that both can make. */
static void note_lone_variants(const struct side *side, const struct side *other)
{
    const struct names *own = &side->profile->variants;

    for (size_t i = 0; i < own->count; i++)
        if (!names_have(&other->profile->variants, own->items[i]))
            notice_info("only %s has the variant %s", side->name, own->items[i]);
}

static int diff_sides(FILE *out, const struct side sides[2], const struct profile_request *request)
{
    const struct names *variants = &sides[1].profile->variants;
    struct names lines = diff_profiles(sides[0].profile, sides[1].profile);
    size_t count = print_lines(out, &lines, NULL, &(struct names){ 0 });
    bool tries_variants = request->variants.count == 0 &&
                          !sides[0].profile->document->from_result &&
                          !sides[1].profile->document->from_result;
    bool read = true;

    names_sort(&lines);
    for (size_t i = 0; tries_variants && i < variants->count; i++)
        if (names_have(&sides[0].profile->variants, variants->items[i]))
            read = diff_variant(out, sides, *request, variants->items[i], &lines, &count) && read;
    if (tries_variants) {
        note_lone_variants(&sides[0], &sides[1]);
        note_lone_variants(&sides[1], &sides[0]);
    }
    if (lines.count == 0 && sides[0].profile->hash != sides[1].profile->hash)
        notice_info("the hashes differ, since a default or a limit is written in another way; a "
                    "baseline stays valid, but an unfinished batch cannot be resumed");
    names_free(&lines);
    return !read ? STATUS_BAD_INPUT : count > 0 ? STATUS_REQUIRE_FAILED : STATUS_OK;
}

int diff_files(const struct profile_request *request, FILE *out)
{
    struct side sides[2] = { { .name = request->targets[0] }, { .name = request->targets[1] } };
    bool opened = open_side(&sides[0], request);

    opened = open_side(&sides[1], request) && opened;

    int status = opened ? diff_sides(out, sides, request) : STATUS_BAD_INPUT;

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        profile_free(sides[i].profile);
        if (sides[i].is_loaded)
            xml_source_free(&sides[i].source);
        free(sides[i].path);
    }
    return status;
}
