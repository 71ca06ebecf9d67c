#include "profile/experiment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "profile/edit.h"
#include "profile/points.h"
#include "profile/replay.h"
#include "profile/requirements.h"
#include "profile/shape.h"
#include "profile/variants.h"

enum { KEY_LIMIT = 64 }; /* in one experiment */

static bool can_vary(enum field_id id)
{
    return id == F_VARIANT || (field_scope(id) != F_PROFILE && fields[id].kind != KIND_GROUP &&
                               !field_is_within(id, FIXED));
}

static bool read_key(struct vary_key *key, const char *text, const struct node *scope,
                     struct origin origin, struct diagnostics *list)
{
    key->text = text_copy(text);
    key->parsed = memory_zeroed(1, sizeof *key->parsed);
    if (!key_parse(text, scope, key->parsed, origin, list))
        return false;

    const struct field *field = &fields[key->parsed->id];
    key->element = field->name;
    key->is_load = field->traits & LOAD;
    key->is_size = field->kind == KIND_SIZE;
    key->is_number = field->kind >= KIND_COUNT && field->kind <= KIND_DECIMAL;
    return can_vary(key->parsed->id) ||
           diagnose_error(list, origin,
                          "%s cannot be varied: Vary takes a value that shapes the I/O of a time "
                          "span or a target",
                          text);
}

bool vary_read_keys(struct vary_spec *vary, const char *keys, const struct node *scope,
                    struct origin origin, struct diagnostics *list)
{
    char *parts = text_copy(keys);
    bool ok = list_width(keys) <= KEY_LIMIT ||
              diagnose_error(list, origin, "Vary has more keys than the limit of %d", KEY_LIMIT);

    vary->key = text_copy(keys);
    for (char *rest = parts; rest && ok;)
        ok = read_key(ARRAY_APPEND(vary->keys, vary->key_count), strsep(&rest, ":"), scope, origin,
                      list);
    free(parts);
    return ok;
}

void vary_bind(struct vary_spec *vary, const struct node *scope)
{
    for (size_t i = 0; i < vary->key_count; i++)
        key_bind(vary->keys[i].parsed, scope);
}

/* Points that differ in nothing would still be ranked, and searched for a knee. */
static bool has_effect(const struct key *key, struct node *span)
{
    FOR_EACH_OWNER (owner, key, span)
        if (node_is_file_target(owner) ? !field_is_within(key->id, BLOCK_ONLY)
                                       : !replay_overrides(key->id) || !node_find(owner, F_REPLAY))
            return true;
    return false;
}

bool vary_fits(const struct vary_spec *vary, struct node *span)
{
    for (size_t i = 0; i < vary->key_count; i++)
        if (!has_effect(vary->keys[i].parsed, span))
            return false;
    return true;
}

bool vary_blame_file_targets(const struct vary_spec *vary, struct node *scope, struct origin origin,
                             struct diagnostics *list)
{
    for (const struct vary_key *key = vary->keys; key < vary->keys + vary->key_count; key++) {
        bool reaches = false, fits = false;

        for (struct node *span = scope->id == F_SPAN ? scope : node_find(scope, F_SPAN); span;
             span = span == scope ? NULL : node_next(span)) {
            reaches |= key_next_owner(key->parsed, span, NULL) != NULL;
            fits |= has_effect(key->parsed, span);
        }
        if (reaches && !fits && !node_find_item_below(scope, F_SCENARIO, NULL))
            return !diagnose_error(list, origin,
                                   "%s cannot be varied, since it has no effect on a target with "
                                   "Replay, whose load is Load or RequestCount",
                                   key->text);
        if (reaches && !fits)
            return !diagnose_error(list, origin,
                                   "%s cannot be varied, since it has no effect on a target with "
                                   "Scenarios, whose load is ThreadsPerFile, Rate or Users",
                                   key->text);
        if (!reaches && key_blame_items(key->parsed, key->text, scope, origin, list))
            return true;
    }
    return false;
}

void vary_free(struct vary_spec *vary)
{
    for (size_t i = 0; i < vary->entry_count * vary->key_count; i++)
        free(vary->values[i]);
    free(vary->values);
    for (size_t i = 0; i < vary->key_count; i++) {
        free(vary->keys[i].text);
        free(vary->keys[i].parsed);
        free(vary->keys[i].variants_set);
    }
    free(vary->keys);
    free(vary->key);
}

static bool respell(char **value, enum field_id id, struct origin origin, struct diagnostics *list)
{
    uint64_t number;

    if (edit_removes(id, *value) || field_holds_text(id) || id == F_VARIANT)
        return true;
    if (!value_parse(id, *value, &number))
        return value_refuse(
            id, *value, strchr(*value, ',') ? " (in a profile, spaces separate the values)" : "",
            origin, list);

    struct value_text spelt = value_respell(id, *value, false);

    free(*value);
    *value = text_copy(spelt.text);
    return true;
}

static bool read_range(struct vary_spec *vary, const struct node *node, struct diagnostics *list)
{
    enum field_id id = vary->keys[0].parsed->id;

    if (fields[id].kind != KIND_COUNT && fields[id].kind != KIND_SIZE &&
        fields[id].kind != KIND_WHOLE_MILLISECONDS)
        return diagnose_error(
            list, node->origin,
            "a search needs a key that is a whole number or a size, and %s is not", vary->key);
    if (!vary->keys[0].is_number || !value_parse(id, vary->values[0], &vary->from) ||
        !value_parse(id, vary->values[1], &vary->to) || vary->from == 0 || vary->from >= vary->to)
        return diagnose_error(
            list, node->origin,
            "a search cannot go from %s to %s: From must be at least 1, and below To",
            vary->values[0], vary->values[1]);

    uint64_t bits = vary->from | vary->to | (4 * KIB);
    vary->step = vary->keys[0].is_size ? bits & -bits : 1;
    return true;
}

static bool suits_owners(const struct key *key, const char *value, struct node *span,
                         struct origin origin, struct diagnostics *list)
{
    if (key->id == F_THROUGHPUT)
        FOR_EACH_OWNER (target, key, span)
            if (!shape_check_throughput(target, value, origin, list))
                return false;
    return true;
}

static bool read_values(struct vary_spec *vary, const struct node *node, struct node *span,
                        struct diagnostics *list)
{
    const char *from = node_typed(node, F_VARY_FROM);
    const char *to = node_typed(node, F_VARY_TO);
    bool listed = node->text && *node->text;
    struct value_list values = { 0 };

    vary->search = from || to;
    if (vary->search == listed || !from != !to || (vary->search && vary->key_count > 1))
        return diagnose_error(
            list, node->origin,
            "Vary of %s needs either a list of values, or one key with both From and To",
            vary->key);
    if (from && to) {
        *ARRAY_APPEND(values.parts, values.count) = text_copy(from);
        *ARRAY_APPEND(values.parts, values.count) = text_copy(to);
    } else if (!list_split(node->text, vary->key_count, false, &values, node->origin, list)) {
        list_free(&values);
        return false;
    }
    vary->values = values.parts;
    vary->entry_count = values.count / vary->key_count;
    for (size_t i = 0; i < values.count; i++) {
        struct vary_key *key = &vary->keys[i % vary->key_count];

        if (!suits_owners(key->parsed, vary->values[i], span, node->origin, list) ||
            !respell(&vary->values[i], key->parsed->id, node->origin, list))
            return false;
        if (field_is(key->parsed->id, RANGE) && strstr(vary->values[i], ".."))
            key->is_number = key->is_size = false;
        if (key->parsed->id == F_VARIANT && !key->variants_set)
            key->variants_set = variants_fields(span);
    }
    return !vary->search || read_range(vary, node, list);
}

static bool read_vary(struct vary_spec *vary, const struct node *node, struct node *span,
                      struct diagnostics *list)
{
    const char *keys = node_typed(node, F_VARY_KEY);

    if (!vary_read_keys(vary, keys ? keys : "", span, node->origin, list))
        return false;
    vary_bind(vary, span);
    if (!vary_fits(vary, span))
        return !vary_blame_file_targets(vary, span, node->origin, list) &&
               diagnose_error(list, node->origin,
                              "the key %s names neither this time span (%s) nor a target in it",
                              vary->key, node_name(span).text);
    return read_values(vary, node, span, list);
}

static void seed_key(struct document *document, struct node *span, const struct key *key,
                     const char *value, struct origin origin)
{
    if (fields[key->id].has_default || key->id == F_VARIANT)
        return;

    struct change change = { .id = key->id,
                             .value = document_keep(document, text_copy(value)),
                             .origin = origin };
    FOR_EACH_OWNER (owner, key, span) {
        const char *stated = node_typed(owner, key->id);

        if (!stated || !*stated)
            edit_apply(owner, &change);
    }
}

/* A BlockSize has an effect all the same: it decides which alignments follow the varied one. */
static void warn_of_overridden(const struct node *vary, const struct key *key, struct node *span,
                               struct diagnostics *list)
{
    if (!vary->origin.line || key->id == F_BLOCK_SIZE || key->id == F_VARIANT)
        return;
    FOR_EACH_OWNER (owner, key, span) {
        const struct node *stated = node_find(owner, key->id);

        if (stated && stated->is_edited) {
            diagnose_warning(list, stated->origin,
                             "%s has no effect in time span %s, whose Vary on line %lu sets it; "
                             "--vary gives that other values [W20]",
                             fields[key->id].name, node_name(span).text, vary->origin.line);
            return;
        }
    }
}

void experiment_seed(struct document *document, struct node *span, struct diagnostics *list)
{
    struct diagnostics ignored = { 0 };
    size_t key_count = 0;

    FOR_EACH_NODE (node, span, F_VARY) {
        struct vary_spec vary = { 0 };

        if (key_count++ < KEY_LIMIT && read_vary(&vary, node, span, &ignored))
            for (size_t i = 0; i < vary.key_count; i++) {
                warn_of_overridden(node, vary.keys[i].parsed, span, list);
                seed_key(document, span, vary.keys[i].parsed, vary.values[i], node->origin);
            }
        vary_free(&vary);
    }
    diagnostics_free(&ignored);
}

/* Where an owner lies among those of its kind in the time span. */
static uint64_t place_of(const struct node *owner)
{
    uint64_t place = 0;

    if (field_is_scope(owner->id))
        return owner->number;
    for (const struct node *item = owner->parent->first; item != owner; item = item->next)
        place++;
    return owner->parent->parent->number << 32 | place;
}

static bool overlap(const struct key *a, const struct key *b, struct node *span)
{
    struct node *of_a = a->id == b->id ? key_next_owner(a, span, NULL) : NULL;
    struct node *of_b = key_next_owner(b, span, NULL);

    while (of_a && of_b && of_a != of_b) {
        if (place_of(of_a) < place_of(of_b))
            of_a = key_next_owner(a, span, of_a);
        else
            of_b = key_next_owner(b, span, of_b);
    }
    return of_a && of_b;
}

static void write_back(struct document *document, struct node *node, const struct vary_spec *vary)
{
    struct value_list values = { vary->values, vary->entry_count * vary->key_count,
                                 vary->key_count };

    if (!vary->search) {
        node->text = document_keep(document, list_join(&values));
        return;
    }
    node_find(node, F_VARY_FROM)->text = document_keep(document, text_copy(vary->values[0]));
    node_find(node, F_VARY_TO)->text = document_keep(document, text_copy(vary->values[1]));
}

static bool read_varies(struct experiment_spec *experiment, struct document *document,
                        struct node *span, struct diagnostics *list)
{
    const struct key *met[KEY_LIMIT];
    size_t met_count = 0;

    experiment->point_count = 1;
    FOR_EACH_NODE (node, span, F_VARY) {
        struct vary_spec *vary = ARRAY_APPEND(experiment->varies, experiment->vary_count);

        if (!read_vary(vary, node, span, list))
            return false;
        for (size_t i = 0; i < vary->key_count; i++) {
            if (met_count == KEY_LIMIT)
                return diagnose_error(list, node->origin,
                                      "the experiment has more keys than the limit of %d",
                                      KEY_LIMIT);
            for (size_t j = 0; j < met_count; j++)
                if (overlap(met[j], vary->keys[i].parsed, span))
                    return diagnose_error(list, node->origin, "%s is varied twice",
                                          vary->keys[i].text);
            met[met_count++] = vary->keys[i].parsed;
        }
        if (experiment->vary_count > 1 && (vary->search || experiment->varies[0].search))
            return diagnose_error(list, node->origin,
                                  "a search cannot be combined with another Vary, as it has one "
                                  "answer; give each case a time span of its own");
        experiment->point_count = multiply_capped(experiment->point_count, vary->entry_count);
        write_back(document, node, vary);
    }
    return true;
}

/* A Rate fails by its backlog. Any other search would pass at every value without a limit. */
static bool search_has_limit(const struct experiment_spec *experiment)
{
    for (size_t i = 0; i < experiment->requirement_count; i++)
        if (experiment->requirements[i].kind != REQUIRE_WORSE_BY)
            return true;
    return experiment_varies(experiment, F_RATE) || experiment_varies(experiment, F_LOAD);
}

/* The most rounds are written into the profile, so that a result says what it ran under. */
static void read_precision(struct experiment_spec *experiment, struct node *span,
                           struct diagnostics *list)
{
    const struct node *precision = node_find(span, F_PRECISION);
    const struct node *repeat = node_find(span, F_REPEAT);

    if (!precision || !precision->valid || (repeat && !repeat->valid))
        return;
    if (!repeat)
        repeat = node_put(precision->parent, F_REPEAT, PRECISION_USUAL_MOST_ROUNDS);
    experiment->precision = (double)precision->number / DECIMAL_ONE / 100;
    if (repeat->number < PRECISION_LEAST_ROUNDS)
        diagnose_error(list, repeat->origin,
                       "Repeat cannot be %" PRIu64 " with Precision, which runs at least %d rounds "
                       "and takes Repeat as the most; raise it, as with --repeat %d",
                       repeat->number, PRECISION_LEAST_ROUNDS, PRECISION_USUAL_MOST_ROUNDS);
    if (repeat->number == PRECISION_LEAST_ROUNDS)
        diagnose_warning(list, precision->origin,
                         "Precision can add no round in time span %s, since its Repeat of %d is "
                         "the most; raise that, as with --repeat %d [W24]",
                         node_name(span).text, PRECISION_LEAST_ROUNDS, PRECISION_USUAL_MOST_ROUNDS);
    if (precision->text && !strchr(precision->text, '%') && precision->number <= DECIMAL_ONE / 5)
        diagnose_warning(list, precision->origin,
                         "a Precision of %s means %s, which few devices reach; if you meant %s, "
                         "write that [W24]",
                         precision->text, value_format(F_PRECISION, precision->number).text,
                         value_format(F_PRECISION, precision->number * 100).text);
}

struct experiment_spec *experiment_read(struct document *document, struct node *span,
                                        struct diagnostics *list)
{
    if (!node_find(span, F_EXPERIMENT))
        return NULL;

    struct experiment_spec *experiment = memory_zeroed(1, sizeof *experiment);
    size_t errors_before = list->error_count;

    read_precision(experiment, span, list);
    experiment->repeat = (uint32_t)node_number(span, F_REPEAT);
    read_varies(experiment, document, span, list);
    FOR_EACH_NODE (node, span, F_REQUIRE)
        requirements_read(experiment, node, span, list);
    if (list->error_count == errors_before && experiment_is_search(experiment) &&
        !search_has_limit(experiment))
        diagnose_error(
            list, node_find(span, F_VARY)->origin,
            "a search needs a Require with Max or Min to meet, such as --require 'p99<2ms'");
    return experiment;
}

void experiment_free(struct experiment_spec *experiment)
{
    if (!experiment)
        return;
    for (size_t i = 0; i < experiment->vary_count; i++)
        vary_free(&experiment->varies[i]);
    for (size_t i = 0; i < experiment->requirement_count; i++) {
        free(experiment->requirements[i].metric);
        free(experiment->requirements[i].text);
    }
    free(experiment->varies);
    free(experiment->requirements);
    free(experiment);
}
