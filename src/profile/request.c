#include "profile/request.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "profile/edit.h"
#include "profile/experiment.h"
#include "profile/groups.h"
#include "profile/names.h"
#include "profile/own_files.h"
#include "profile/paths.h"
#include "profile/requirements.h"
#include "profile/scenarios.h"
#include "profile/selection.h"
#include "profile/templates.h"
#include "profile/variants.h"

static const char *keep(struct document *document, const char *text)
{
    return document_keep(document, text_copy(text ? text : ""));
}

static bool gives_templates(const struct profile_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++) {
        const struct profile_edit *edit = &request->edits[i];

        if (edit->kind == EDIT_VARY && strstr(edit->key, "Path") && strchr(edit->value, '*'))
            return true;
    }
    return false;
}

bool request_build(struct document *document, const struct profile_request *request)
{
    struct origin nowhere = { 0 };
    struct node *span = node_add(node_add(document->root, F_SPANS, nowhere), F_SPAN, nowhere);
    struct node *targets = node_add(span, F_TARGETS, nowhere);

    if (request->target_count == 0 || gives_templates(request)) {
        node_add(targets, F_TARGET, nowhere);
        return true;
    }
    for (size_t i = 0; i < request->target_count; i++) {
        struct node *path = node_add(node_add(targets, F_TARGET, nowhere), F_PATH, nowhere);

        node_set_text(path, keep(document, request->targets[i]), nowhere);
    }
    return false;
}

static void set_attribute(struct document *document, struct node *node, enum field_id id,
                          const char *value)
{
    node_set_text(node_add(node, id, node->origin), keep(document, value), node->origin);
}

static void change_owner(struct document *document, struct node *owner, const struct change *change,
                         const struct profile_edit *edit)
{
    struct node *node = edit_apply(owner, change);

    if (node)
        node->is_edited = true;
    for (size_t i = 0; node && i < COUNT_OF(edit->attributes) && edit->attributes[i].name; i++)
        set_attribute(document, node, field_find(node->id, edit->attributes[i].name),
                      edit->attributes[i].value);
}

static void refuse_unreached(const struct document *document, const struct key *key,
                             const char *text, struct origin origin, struct diagnostics *list)
{
    struct key of_members = *key;

    of_members.id = F_PATH;
    FOR_EACH_NODE (span, key->id == F_COUNT ? document->root : NULL, F_SPAN) {
        if (key_next_owner(&of_members, span, NULL)) {
            diagnose_error(list, origin,
                           "%s cannot change, since those targets are listed, set or left out one "
                           "by one, as a result lists them; -Rpxml --brief joins equal ones again",
                           text);
            return;
        }
    }
    names_refuse(document->root, text, "time span or target", origin, list);
}

static bool describes_generated_files(struct node *setting, void *unused)
{
    (void)unused;
    return setting->origin.line > 0 &&
           (setting->id == F_FILES_COUNT || scenarios_shapes_files(setting->id));
}

/* A From of the command line may lead anywhere, and its files take the place of those that the
 * profile would generate. Gives the value to set. */
static const char *admit_typed(struct document *document, const struct key *key, const char *typed)
{
    const char *value = document_keep(document, own_files_as_typed(key->id, typed));

    if (key->id != F_FILES_FROM || !*value)
        return value;
    names_add(&document->given_roots, value);
    FOR_EACH_NODE (span, document->root, F_SPAN)
        FOR_EACH_OWNER (set, key, span)
            if (!node_find(set, F_FILES_FROM))
                node_remove_if(set, describes_generated_files, NULL);
    return value;
}

static void warn_of_hidden_item(const struct key *key, const char *text, struct origin origin,
                                struct diagnostics *list)
{
    if (key->hides_item)
        diagnose_warning(
            list, origin,
            "%s is taken for a setting of targets, though a file set or a scenario has "
            "that name too; for that, write timespan.target.%s.%s [W23]",
            text, key->names[key->name_count - 1].text, fields[key->id].name);
}

static void set(struct document *document, const struct profile_edit *edit, struct origin origin,
                struct diagnostics *list)
{
    struct key key;

    if (!key_parse(edit->key, document->root, &key, origin, list))
        return;

    struct change change = { key.id, keep(document, edit->value), origin, edit->kind == EDIT_ADD,
                             false };
    bool reached = key_scope(&key) == F_PROFILE;
    if (key.id == F_VARIANT) {
        diagnose_error(list, origin, "a variant cannot be set; --variant NAME applies one");
        return;
    }
    if (fields[key.id].kind == KIND_GROUP && !edit_removes(key.id, change.value)) {
        diagnose_error(list, origin, "%s has no value of its own; set what it holds, such as %s.%s",
                       edit->key, edit->key, fields[key.id + 1].name);
        return;
    }
    groups_split_for_key(document, &key, list);
    key_bind(&key, document->root);
    warn_of_hidden_item(&key, edit->key, origin, list);
    if (origin.line == 0)
        change.value = admit_typed(document, &key, change.value);
    if (reached)
        change_owner(document, document->root, &change, edit);
    else
        FOR_EACH_NODE (span, document->root, F_SPAN)
            FOR_EACH_OWNER (owner, &key, span) {
                change_owner(document, owner, &change, edit);
                reached = true;
            }
    if (!reached && !key_blame_items(&key, edit->key, document->root, origin, list) &&
        key.name_count)
        refuse_unreached(document, &key, edit->key, origin, list);
}

static bool reach_the_same(const struct key *a, const struct key *b, struct node *span)
{
    struct node *of_a = NULL, *of_b = NULL;

    do {
        of_a = key_next_owner(a, span, of_a);
        of_b = key_next_owner(b, span, of_b);
    } while (of_a && of_a == of_b);
    return a->id == b->id && of_a == of_b;
}

/* Also in another spelling, as Count is of guest.Count where that is the only target. */
static bool varies_key(struct node *node, void *context)
{
    const struct vary_spec *vary = context;
    const char *own = node->id == F_VARY ? node_typed(node, F_VARY_KEY) : NULL;
    struct node *span = node->parent->parent;
    struct key key;

    if (!own || strcmp(own, vary->key) == 0)
        return own != NULL;
    if (!node->origin.line || vary->key_count > 1 || !key_parse_quietly(own, span, &key))
        return false;
    key_bind(&key, span);
    return reach_the_same(&key, vary->keys->parsed, span);
}

/* One from the command line replaces the profile's for the same key. */
static void vary(struct document *document, const struct profile_edit *edit, struct origin origin,
                 struct diagnostics *list)
{
    struct vary_spec keys = { 0 };
    struct value_list values = { 0 };
    bool valid = vary_read_keys(&keys, edit->key, document->root, origin, list);
    bool lists_ranges = valid && field_is(keys.keys[0].parsed->id, RANGE) &&
                        (keys.key_count > 1 || strchr(edit->value, ','));
    const char *dots =
        valid && keys.keys[0].is_number && !lists_ranges ? strstr(edit->value, "..") : NULL;
    bool reached = false;

    /* A search has two ends in place of a list. */
    valid = valid && (dots || list_split(edit->value, keys.key_count, true, &values, origin, list));

    for (size_t i = 0; valid && i < keys.key_count; i++)
        groups_split_for_key(document, keys.keys[i].parsed, list);
    if (valid)
        vary_bind(&keys, document->root);
    for (size_t i = 0; valid && i < keys.key_count; i++) {
        warn_of_hidden_item(keys.keys[i].parsed, keys.keys[i].text, origin, list);
        for (size_t j = i; j < values.count; j += keys.key_count) {
            char *typed = values.parts[j];

            values.parts[j] = text_copy(admit_typed(document, keys.keys[i].parsed, typed));
            free(typed);
        }
    }

    struct change change = { F_VARY, document_keep(document, list_join(&values)), origin,
                             .adds = true };
    FOR_EACH_NODE (span, document->root, F_SPAN) {
        if (!valid || !vary_fits(&keys, span))
            continue;
        if (node_find(span, F_EXPERIMENT))
            node_remove_if(node_find(span, F_EXPERIMENT), varies_key, &keys);

        struct node *added = edit_apply(span, &change);
        set_attribute(document, added, F_VARY_KEY, edit->key);
        if (dots) {
            char *from = text_format("%.*s", (int)(dots - edit->value), edit->value);

            set_attribute(document, added, F_VARY_FROM, from);
            set_attribute(document, added, F_VARY_TO, dots + 2);
            free(from);
        }
        reached = true;
    }
    if (valid && !reached && !vary_blame_file_targets(&keys, document->root, origin, list))
        refuse_unreached(document, keys.keys[0].parsed, edit->key, origin, list);
    list_free(&values);
    vary_free(&keys);
}

/* Max and Min include their limit, so on whole numbers '<5' is Max 4 and '>5' is Min 6. Since no
 * count is below 0, '<0' is taken to mean none. */
static void exclude_limit(struct document *document, struct node *limit, enum quantity quantity)
{
    const char *typed = limit->text;
    double value;

    if ((quantity != QUANTITY_COUNT && quantity != QUANTITY_BYTES) ||
        !quantity_parse(quantity, typed, &value) || value >= 0x1p53)
        return;
    /* 1.1k is not exactly 1100 in binary. */
    if (fabs(value - round(value)) <= 4 * DBL_EPSILON * value)
        value = round(value);
    if (limit->id == F_REQUIRE_MAX && value == 0)
        return;
    value = limit->id == F_REQUIRE_MAX ? ceil(value) - 1 : floor(value) + 1;
    node_set_text(limit, document_keep(document, text_format("%.0f", value)), limit->origin);
    limit->strict_limit = typed;
}

/* A limit on writes skips the time spans that only read. If no time span writes, it goes to them
 * all, so that it is refused, or inconclusive in a stored result, and does not pass unchecked. */
/* A volume that gives just what was sold would otherwise fail by a request or two. */
static void allow_tolerance(struct document *document, struct node *limit, const struct node *span,
                            enum quantity quantity, struct diagnostics *list)
{
    double percent = (double)node_number(span, F_MEASURES_TOLERANCE) / (double)DECIMAL_ONE, value;

    if (percent == 0 || limit->id != F_REQUIRE_MIN || quantity == QUANTITY_MILLISECONDS ||
        !quantity_parse(quantity, limit->text, &value))
        return;
    value *= 1 - percent / 100;
    node_set_text(limit,
                  document_keep(document, text_format("%.*f", units_decimals(value, 4, 0), value)),
                  limit->origin);
    diagnose_warning(list, limit->origin,
                     "%s will pass, since the profile has a Tolerance of %g%%; --set "
                     "Measures.Tolerance=0 takes that away [W25]",
                     limit->text, percent);
}

static void require(struct document *document, const struct profile_edit *edit,
                    struct origin origin, struct diagnostics *list)
{
    struct change change = { .id = F_REQUIRE, .value = "", .origin = origin, .adds = true };
    struct metric_name name;
    enum metric_fit best = FIT_NONE;

    if (!metric_read_name(edit->key, document->root, &name, origin, list))
        return;
    FOR_EACH_NODE (span, document->root, F_SPAN)
        metric_prefer_target(&name, span);
    FOR_EACH_NODE (span, document->root, F_SPAN) {
        enum metric_fit fit = metric_fit(span, &name);

        best = fit > best ? fit : best;
    }
    if (best == FIT_NONE) {
        if (!metric_blame_scenarios(edit->key, &name, document->root, origin, list))
            names_refuse(document->root, edit->key, "target", origin, list);
        return;
    }
    FOR_EACH_NODE (span, document->root, F_SPAN) {
        enum metric_fit fit = metric_fit(span, &name);

        if (fit == FIT_NAMED_ELSEWHERE && best > fit)
            diagnose_warning(list, origin,
                             "the limit is on the target named %s, and not on %s1 and its like in "
                             "time span %s; %s* reaches them all [W19]",
                             name.target, name.target, node_name(span).text, name.target);
        if (fit == best) {
            change_owner(document, span, &change, edit);

            struct node *added = node_find(span, F_EXPERIMENT)->last;
            if (edit->strict)
                exclude_limit(document, added->first, name.def->quantity);
            if (fit == FIT_MEASURED)
                allow_tolerance(document, added->first, span, name.def->quantity, list);
            set_attribute(document, added, F_REQUIRE_METRIC, edit->key);
        }
    }
}

static struct origin origin_of(struct document *document, const struct profile_edit *edit)
{
    return (struct origin){ .source = keep(document, edit->origin) };
}

/* A Count is set before all else, since other keys may name the targets that it makes. */
enum pass { PASS_COUNTS, PASS_OTHERS };

static enum pass pass_of(const struct document *document, const char *key_text)
{
    struct key key;

    return key_parse_quietly(key_text, document->root, &key) && key.id == F_COUNT ? PASS_COUNTS
                                                                                  : PASS_OTHERS;
}

static void apply_variant(struct document *document, const struct node *variant, enum pass pass,
                          struct diagnostics *list)
{
    FOR_EACH_NODE (node, variant, F_SET) {
        const char *key = node_typed(node, F_SET_KEY);

        if (pass_of(document, key) == pass)
            set(document, &(struct profile_edit){ .key = (char *)key, .value = (char *)node->text },
                node->origin, list);
    }
}

static void apply_variants(struct document *document, const struct names *names, enum pass pass,
                           struct diagnostics *list)
{
    for (size_t i = 0; i < names->count; i++) {
        char *flag = text_format("--variant %s", names->items[i]);
        const struct node *variant =
            variant_find(document->root, names->items[i], (struct origin){ .source = flag }, list);

        if (variant)
            apply_variant(document, variant, pass, list);
        free(flag);
    }
}

/* A Vary or a limit must not go to a time span that is then left out, and a limit must see the
 * targets of a group, its Tolerance and what scenarios do in the end. Other edits keep their order,
 * on which the hash may depend. */
static bool must_wait(const struct document *document, const struct profile_request *request,
                      const struct profile_edit *edit)
{
    bool selects = request->only.count > 0 || request->skip.count > 0;

    return (edit->kind == EDIT_VARY && selects) ||
           (edit->kind == EDIT_REQUIRE &&
            (selects || groups_exist(document->root) || node_find(document->root, F_MEASURES) ||
             node_find_item_below(document->root, F_SCENARIO, NULL)));
}

static void apply_edit(struct document *document, const struct profile_edit *edit,
                       struct diagnostics *list)
{
    if (edit->kind == EDIT_VARY)
        vary(document, edit, origin_of(document, edit), list);
    else if (edit->kind == EDIT_REQUIRE)
        require(document, edit, origin_of(document, edit), list);
    else
        set(document, edit, origin_of(document, edit), list);
}

static void apply_waiting(struct document *document, const struct profile_request *request,
                          const bool *waits, enum edit_kind kind, struct diagnostics *list)
{
    for (size_t i = 0; i < request->edit_count; i++)
        if (waits[i] && request->edits[i].kind == kind)
            apply_edit(document, &request->edits[i], list);
}

/* The n of a key such as disk2.Rate, where disk has the Path *; else 0. */
static size_t argument_named(const struct node *root, const char *key_text)
{
    struct key key;

    FOR_EACH_NODE (span, key_parse_quietly(key_text, root, &key) ? root : NULL, F_SPAN) {
        FOR_EACH_NODE (target, span, F_TARGET) {
            if (!key_names_member(&key, span, target) || node_find(target, F_COUNT))
                continue;

            const char *name = key.names[key.name_count - 1].text;

            return min_u64(strtoull(name + strlen(node_stem(target)), NULL, 10), LIMIT_TARGETS);
        }
    }
    return 0;
}

/* A profile that is only printed or checked has no arguments, and is taken to have as many as its
 * edits need. */
static size_t arguments_named(const struct node *root, const struct profile_request *request)
{
    size_t most = 0;

    if (!groups_exist(root))
        return 0;
    FOR_EACH_NODE (variant, root, F_VARIANT)
        if (names_have(&request->variants, node_stated_name(variant)))
            FOR_EACH_NODE (set, variant, F_SET)
                most = max_u64(most, argument_named(root, node_typed(set, F_SET_KEY)));
    for (size_t i = 0; i < request->edit_count; i++)
        most = max_u64(most, argument_named(root, request->edits[i].key));
    return most;
}

static bool has_target_for_each_argument(const struct node *root)
{
    FOR_EACH_NODE (span, root, F_SPAN)
        FOR_EACH_NODE (target, span, F_TARGET)
            if (target->from_arguments)
                return true;
    return false;
}

void request_apply(struct document *document, const struct profile_request *request,
                   size_t argument_count, struct diagnostics *list)
{
    bool *waits = memory_zeroed(request->edit_count, sizeof *waits);
    struct templates templates = templates_open(request->targets, argument_count);
    size_t errors_before = list->error_count;

    document->argument_count = argument_count > 0 || request->purpose == PURPOSE_RUN
                                   ? argument_count
                                   : arguments_named(document->root, request);
    for (size_t i = 0; i < argument_count; i++)
        *ARRAY_APPEND(document->given_roots.items, document->given_roots.count) =
            own_files_root(request->targets[i]);
    for (enum pass pass = PASS_COUNTS; pass <= PASS_OTHERS; pass++) {
        apply_variants(document, &request->variants, pass, list);
        for (size_t i = 0; i < request->edit_count; i++) {
            const struct profile_edit *edit = &request->edits[i];

            if ((edit->kind == EDIT_SET ? pass_of(document, edit->key) : PASS_OTHERS) != pass)
                continue;
            waits[i] = must_wait(document, request, edit);
            if (!waits[i])
                apply_edit(document, edit, list);
        }
    }
    variants_check_keys(document, request, list);
    if (request->only.count > 0 || request->skip.count > 0) {
        templates_note_uses(&templates, document);
        selection_apply(document, &request->only, &request->skip, list);
    }
    apply_waiting(document, request, waits, EDIT_VARY, list);
    variants_keep_varied(document, request, list);
    groups_expand(document, list);
    apply_waiting(document, request, waits, EDIT_REQUIRE, list);
    if (request->purpose != PURPOSE_STORED && document->from_result)
        paths_check_stored(document->root, list);
    if (has_target_for_each_argument(document->root))
        templates_refuse_twins(&templates, list);
    if (request->purpose != PURPOSE_STORED)
        templates_fill(&templates, document, list->error_count == errors_before, list);
    FOR_EACH_NODE (span, document->root, F_SPAN)
        groups_number_paths(document, span);
    templates_close(&templates);
    free(waits);
}
