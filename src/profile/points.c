#include "profile/points.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "profile/edit.h"
#include "profile/groups.h"
#include "profile/normalise.h"
#include "profile/rules.h"
#include "profile/shape.h"
#include "profile/spec.h"
#include "profile/variants.h"

size_t span_point_count(const struct span_spec *span)
{
    return span->experiment ? span->experiment->point_count : 1;
}

size_t experiment_entry_of(const struct experiment_spec *experiment, size_t point, size_t vary)
{
    for (size_t i = experiment->vary_count - 1; i > vary; i--)
        point /= experiment->varies[i].entry_count;
    return point % experiment->varies[vary].entry_count;
}

bool experiment_varies(const struct experiment_spec *experiment, enum field_id id)
{
    for (size_t i = 0; experiment && i < experiment->vary_count; i++)
        for (size_t j = 0; j < experiment->varies[i].key_count; j++) {
            const struct vary_key *key = &experiment->varies[i].keys[j];

            if (key->parsed->id == id || (key->variants_set && key->variants_set[id]))
                return true;
        }
    return false;
}

static void list_settings(struct experiment_spec *experiment, size_t index,
                          struct span_point *point)
{
    *point = (struct span_point){ .span.experiment = experiment };
    for (size_t i = 0; experiment && i < experiment->vary_count; i++) {
        const struct vary_spec *vary = &experiment->varies[i];
        char **entry = &vary->values[experiment_entry_of(experiment, index, i) * vary->key_count];

        for (size_t j = 0; j < vary->key_count; j++)
            *ARRAY_APPEND(point->settings, point->setting_count) =
                (struct point_setting){ vary->keys[j].text, text_copy(entry[j]) };
    }
}

/* As on the command line, a Count comes before the keys that may name its targets, and a variant
 * before other edits. Block sizes come before the rest, so that the alignment they carry along does
 * not undo a varied one. */
enum turn { TURN_VARIANT_COUNT, TURN_COUNT, TURN_VARIANT, TURN_BLOCK_SIZE, TURN_REST };

static enum turn turn_of(enum field_id id)
{
    return id == F_COUNT ? TURN_COUNT : id == F_BLOCK_SIZE ? TURN_BLOCK_SIZE : TURN_REST;
}

static void apply_settings(struct node *copy, const struct node *base,
                           const struct span_point *point, enum turn turn, struct diagnostics *list)
{
    const struct vary_spec *vary = point->span.experiment->varies;
    const struct point_setting *setting = point->settings;
    bool is_variants_turn = turn == TURN_VARIANT_COUNT || turn == TURN_VARIANT;

    FOR_EACH_NODE (node, base, F_VARY) {
        for (size_t i = 0; i < vary->key_count; i++, setting++) {
            const struct key *key = vary->keys[i].parsed;
            struct change change = { key->id, setting->value, node->origin, .varies = true };

            if (key->id == F_VARIANT && is_variants_turn)
                variant_apply_to_point(base, setting->value, turn == TURN_VARIANT_COUNT, copy,
                                       list);
            else if (key->id != F_VARIANT && turn_of(key->id) == turn)
                FOR_EACH_OWNER (owner, key, copy)
                    edit_apply(owner, &change);
        }
        vary++;
    }
}

/* `scratch` keeps the names and paths that this makes. */
static bool make_point(struct document *scratch, struct node *copy, const struct node *base,
                       const struct span_point *point, struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    for (enum turn turn = TURN_VARIANT_COUNT; turn <= TURN_REST; turn++) {
        if (turn == TURN_VARIANT && !groups_expand_point(scratch, copy, list))
            return false;
        apply_settings(copy, base, point, turn, list);
    }
    groups_number_paths(scratch, copy);
    return shape_check(copy, list) && list->error_count == errors_before;
}

static char *describe(const struct span_point *point)
{
    char *text = NULL;

    for (size_t i = 0; i < point->setting_count; i++)
        text_append(&text, "%s%s=%s", i ? ", " : " (at the point ", point->settings[i].key,
                    point->settings[i].value);
    text_append(&text, ")");
    return text;
}

/* Fills in the span of a point that has its settings. */
static bool build(const struct node *base, struct span_point *point, struct rule_checker *checker,
                  struct diagnostics *list)
{
    static const bool none_pending[FIELD_COUNT];

    if (checker) {
        checker->requests_varied = experiment_varies(point->span.experiment, F_REQUESTS);
        checker->block_varied = experiment_varies(point->span.experiment, F_BLOCK_SIZE);
    }
    if (point->setting_count == 0)
        return spec_read_span(base, &point->span, list) &&
               (!checker || rules_check_span(checker, &point->span, base));

    struct document *scratch = document_new();
    struct node *copy = node_copy(base, NULL);
    bool valid = make_point(scratch, copy, base, point, list);

    if (valid) {
        normalise_span(copy, true, none_pending, list);
        valid = spec_read_span(copy, &point->span, list);
    }
    if (valid && checker) {
        char *description = describe(point);

        checker->point = description;
        valid = rules_check_span(checker, &point->span, copy);
        checker->point = NULL;
        free(description);
    }
    node_free(copy);
    document_free(scratch);
    return valid;
}

bool points_prepare(const struct profile *profile, size_t span, struct rule_checker *checker,
                    struct diagnostics *list)
{
    struct experiment_spec *experiment = profile->spans[span].experiment;
    bool varied[FIELD_COUNT];
    bool valid = true;

    for (enum field_id id = F_NONE; id < FIELD_COUNT; id++)
        varied[id] = experiment_varies(experiment, id);
    normalise_span(profile->document->spans[span], experiment != NULL, varied, list);
    for (size_t i = 0; valid && i < span_point_count(&profile->spans[span]); i++) {
        struct span_point point;

        list_settings(experiment, i, &point);
        valid = build(profile->document->spans[span], &point, checker, list);
        span_point_free(&point);
    }
    return valid;
}

void profile_point(const struct profile *profile, size_t span, size_t index,
                   struct span_point *point)
{
    struct diagnostics already_given = { 0 };

    list_settings(profile->spans[span].experiment, index, point);
    build(profile->document->spans[span], point, NULL, &already_given);
    diagnostics_free(&already_given);
}

bool profile_probe(const struct profile *profile, size_t span, uint64_t value,
                   struct span_point *point, struct error *err)
{
    struct diagnostics list = { 0 };
    struct rule_checker checker = { .list = &list };

    list_settings(profile->spans[span].experiment, 0, point);
    if (point->setting_count == 0)
        return error_set(err, "time span %zu has no search", span + 1);
    free(point->settings[0].value);
    point->settings[0].value = text_format("%" PRIu64, value);

    bool valid = build(profile->document->spans[span], point, &checker, &list);
    if (!valid) {
        diagnostics_to_error(&list, err);
        span_point_free(point);
    }
    diagnostics_free(&list);
    return valid;
}

void span_point_free(struct span_point *point)
{
    spec_free_span(&point->span);
    for (size_t i = 0; i < point->setting_count; i++)
        free(point->settings[i].value);
    free(point->settings);
    *point = (struct span_point){ 0 };
}
