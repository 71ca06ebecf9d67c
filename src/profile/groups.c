#include "profile/groups.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "profile/compare.h"
#include "profile/profile.h"
#include "profile/variants.h"

#define NUMBER_MARK "{n}"
#define INDEX_MARK "{n0}" /* counts from 0 */

static bool has_groups(const struct node *span)
{
    FOR_EACH_NODE (target, span, F_TARGET)
        if (node_is_group(target))
            return true;
    return false;
}

bool groups_exist(const struct node *root)
{
    FOR_EACH_NODE (span, root, F_SPAN)
        if (has_groups(span))
            return true;
    return false;
}

/* 0 for what is no group, or cannot be expanded: a bad Count, or * with no arguments. */
static size_t size_of(const struct document *document, const struct node *target)
{
    return node_is_for_each_argument(target) ? document->argument_count
                                             : node_number(target, F_COUNT);
}

/* A key that names the group must reach its targets and no other, also in the printed profile. */
static bool check_stem(const struct node *span, const struct node *group, size_t size,
                       struct diagnostics *list)
{
    const char *stem = node_chosen_name(group);
    struct value_text last = value_format(F_COUNT, size);

    if (strlen(stem) + strlen(last.text) >= NAME_BYTES)
        return diagnose_error(list, group->origin,
                              "the Name %s with the number %s is over the limit of 64 characters",
                              stem, last.text);
    FOR_EACH_NODE (other, span, F_TARGET) {
        struct value_text name = node_name(other);

        if (other != group && (strcmp(name.text, stem) == 0 || name_is_member(name.text, stem)))
            return diagnose_error(list, other->origin,
                                  "the target %s cannot be told from those that %s stands for, "
                                  "which are %s1, %s2 and so on; give it another Name",
                                  name.text, stem, stem, stem);
    }
    if (strcmp(node_name(span).text, stem) == 0 || name_is_member(node_name(span).text, stem))
        return diagnose_error(list, span->origin,
                              "the time span %s cannot be told from the targets that %s stands "
                              "for; give it another Name",
                              node_name(span).text, stem);
    return true;
}

static bool check_group(struct document *document, const struct node *span,
                        const struct node *group, struct diagnostics *list)
{
    const struct node *name = node_find(group, F_TARGET_NAME);
    size_t size = size_of(document, group);

    if (node_is_for_each_argument(group) && node_find(group, F_COUNT))
        return diagnose_error(list, node_find(group, F_COUNT)->origin,
                              "Count cannot be combined with the Path *, which makes a target for "
                              "each path of the command line");
    if (node_chosen_name(group) && !name->valid)
        return value_refuse(F_TARGET_NAME, name->text, "", name->origin, list);
    return (!node_chosen_name(group) || check_stem(span, group, size, list)) &&
           document_allow_copies(document, group, size, list);
}

static void set_text(struct document *document, struct node *node, char *text)
{
    node_set_text(node, document_keep(document, text), node->origin);
}

static struct node *add_member(struct document *document, const struct node *group, size_t number,
                               struct node *targets)
{
    struct node *member = node_copy(group, targets);
    struct node *log_number = node_find(member, F_LOG_NUMBER);

    member->member = (uint32_t)number;
    member->group = node_chosen_name(group);
    node_remove(member, F_COUNT);
    if (member->group)
        set_text(document, node_find(member, F_TARGET_NAME),
                 text_format("%s%zu", member->group, number));
    else
        node_remove(member, F_TARGET_NAME);
    if (log_number && log_number->valid)
        set_text(document, log_number, text_format("%" PRIu64, log_number->number + number - 1));
    member->from_arguments = node_is_for_each_argument(group);
    if (member->from_arguments)
        set_text(document, node_find(member, F_PATH), text_format("*%zu", number));
    return member;
}

/* `sizes` has, for each target, how many it is to become, or 0. */
static void rebuild(struct document *document, struct node *targets, const size_t *sizes)
{
    uint64_t position = 0;
    uint64_t added_unnamed = 0; /* the later targets without a Name move on by these alone */

    for (struct node *target = node_take_children(targets), *next; target; target = next, sizes++) {
        next = target->next;
        if (*sizes == 0) {
            node_attach(target, targets);
            if (added_unnamed > 0 && node_name_is_implied(target))
                node_remove(target, F_TARGET_NAME);
            target->number += added_unnamed;
            node_renumber(document, target, ++position);
            continue;
        }
        for (size_t i = 0; i < *sizes; i++) {
            struct node *member = add_member(document, target, i + 1, targets);

            member->number += added_unnamed + i;
            node_renumber(document, member, ++position);
        }
        added_unnamed += node_chosen_name(target) ? 0 : *sizes - 1;
        node_free(target);
    }
}

typedef bool choose_fn(const struct node *group, const void *context);

static bool expand(struct document *document, struct node *span, choose_fn *is_chosen,
                   const void *context, struct diagnostics *list)
{
    size_t count = node_count(span, F_TARGET);

    /* Too many targets are refused with or without groups. */
    if (count > LIMIT_TARGETS || !has_groups(span))
        return true;

    size_t *sizes = memory_zeroed(count, sizeof *sizes);
    size_t total = 0, index = 0;
    bool valid = true, shifts = false;

    FOR_EACH_NODE (target, span, F_TARGET) {
        if (node_is_group(target) && (!is_chosen || is_chosen(target, context))) {
            sizes[index] = size_of(document, target);
            valid = valid && check_group(document, span, target, list);
        }
        shifts = shifts || (sizes[index] > 1 && !node_chosen_name(target));
        if (valid && shifts && target->named_by_position)
            valid =
                diagnose_error(list, target->origin,
                               "%s is ambiguous, since a target without a Name becomes several, "
                               "which are numbered too; give each Target here a Name",
                               node_name(target).text);
        total += sizes[index] ? sizes[index] : 1;
        index++;
    }
    if (valid && total > LIMIT_TARGETS)
        valid = diagnose_error(list, span->origin,
                               "the time span has %zu targets, which is over the limit of 4,096",
                               total);
    if (valid)
        rebuild(document, node_find(span, F_TARGETS), sizes);
    free(sizes);
    return valid;
}

static bool would_hold(const struct node *group, const void *name)
{
    return name_is_member(name, node_stem(group));
}

void groups_split(struct document *document, const char *name, struct diagnostics *list)
{
    FOR_EACH_NODE (span, document->root, F_SPAN)
        if (!expand(document, span, would_hold, name, list))
            return;
}

void groups_split_for_key(struct document *document, const struct key *key,
                          struct diagnostics *list)
{
    if (key->name_count == 0 || key->id == F_COUNT || key_scope(key) != F_TARGET)
        return;
    FOR_EACH_NODE (span, document->root, F_SPAN)
        if ((key->name_count == 1 || node_has_name(span, key->names[0].text)) &&
            !expand(document, span, would_hold, key->names[key->name_count - 1].text, list))
            return;
}

/* The keys by which the points of a time span change a Count, or a Path that may hold {n}. */
struct shaping_keys {
    const struct node *span;
    struct key *items;
    size_t count;
};

static void add_key(struct shaping_keys *keys, const char *text, const struct node *scope)
{
    struct key key;

    if (!key_parse_quietly(text, scope, &key))
        return;
    if (key.id == F_COUNT || field_takes_templates(key.id))
        *ARRAY_APPEND(keys->items, keys->count) = key;
}

static struct shaping_keys find_shaping_keys(const struct node *root, const struct node *span)
{
    struct shaping_keys keys = { .span = span };

    FOR_EACH_NODE (vary, span, F_VARY) {
        char *parts = text_copy(node_typed(vary, F_VARY_KEY) ? node_typed(vary, F_VARY_KEY) : "");

        for (char *rest = parts; rest;)
            add_key(&keys, strsep(&rest, ":"), span);
        free(parts);
    }
    if (variants_are_varied(span))
        FOR_EACH_NODE (variant, root, F_VARIANT)
            FOR_EACH_NODE (set, variant, F_SET)
                add_key(&keys, node_typed(set, F_SET_KEY), root);
    return keys;
}

static bool is_shaped(const struct shaping_keys *keys, const struct node *target)
{
    for (size_t i = 0; i < keys->count; i++) {
        struct key key = keys->items[i];

        key.id = F_PATH; /* which, unlike Count, reaches the targets of an expanded group */
        if (key_reaches(&key, keys->span, target) || key_names_member(&key, keys->span, target))
            return true;
    }
    return false;
}

static bool is_constant(const struct node *group, const void *keys)
{
    return node_is_for_each_argument(group) || !is_shaped(keys, group);
}

static void refuse_split(const struct shaping_keys *keys, struct diagnostics *list)
{
    FOR_EACH_NODE (target, keys->span, F_TARGET) {
        if (target->member > 0 && !target->from_arguments && is_shaped(keys, target)) {
            diagnose_error(list, target->origin,
                           "the Count or Path of %s is varied, so its targets cannot also be set, "
                           "varied or left out one by one",
                           target->group ? target->group : "this target");
            return;
        }
    }
}

void groups_expand(struct document *document, struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    FOR_EACH_NODE (span, document->root, F_SPAN) {
        struct shaping_keys keys = find_shaping_keys(document->root, span);

        refuse_split(&keys, list);
        expand(document, span, is_constant, &keys, list);
        free(keys.items);
        if (list->error_count > errors_before)
            return;
    }
}

bool groups_has_mark(const char *path)
{
    return strstr(path, NUMBER_MARK) || strstr(path, INDEX_MARK);
}

char *groups_numbered(const char *path, uint64_t number)
{
    struct strbuf text;

    strbuf_open(&text);
    for (; *path; path++) {
        bool from_zero = text_starts_with(path, INDEX_MARK);

        if (from_zero || text_starts_with(path, NUMBER_MARK)) {
            fprintf(text.stream, "%" PRIu64, number - from_zero);
            path = strchr(path, '}');
        } else {
            fputc(*path, text.stream);
        }
    }
    strbuf_close(&text);
    return text.text;
}

static void number_path(struct document *document, struct node *path, uint32_t member)
{
    if (path && path->text && groups_has_mark(path->text))
        set_text(document, path, groups_numbered(path->text, member));
}

void groups_number_paths(struct document *document, struct node *span)
{
    FOR_EACH_NODE (target, span, F_TARGET) {
        if (target->member == 0)
            continue;
        if (!target->from_arguments)
            number_path(document, node_find(target, F_PATH), target->member);
        for (enum field_id prefix = F_LOG_BANDWIDTH; prefix <= F_LOG_LATENCY; prefix++)
            number_path(document, node_find(target, prefix), target->member);
        FOR_EACH_NODE (set, target, F_FILE_SET) {
            number_path(document, node_find(set, F_FILES_IN), target->member);
            number_path(document, node_find(set, F_FILES_FROM), target->member);
        }
    }
}

bool groups_expand_point(struct document *scratch, struct node *span, struct diagnostics *list)
{
    return expand(scratch, span, NULL, NULL, list);
}

size_t groups_run_from(const struct node *target, struct value_text *stem)
{
    size_t count = 0;

    *stem = node_name(target);

    size_t length = strlen(stem->text) - 1;
    if (!node_chosen_name(target) || stem->text[length] != '1')
        return 0;
    stem->text[length] = '\0';
    for (; target && !node_is_group(target); target = node_next(target), count++) {
        struct value_text name = node_name(target);

        if (!name_is_member(name.text, stem->text) ||
            strtoull(name.text + length, NULL, 10) != count + 1)
            break;
    }
    return count > 1 ? count : 0;
}

/* The first target's path, with a mark wherever the second's has the next number. To be freed. */
static char *guess_path(const struct node *first)
{
    const char *own = node_typed(first, F_PATH), *second = node_typed(node_next(first), F_PATH);
    struct strbuf path;

    strbuf_open(&path);
    for (; *own; own++, second += *second != '\0')
        if (*own == '1' && *second == '2')
            fputs(NUMBER_MARK, path.stream);
        else if (*own == '0' && *second == '1')
            fputs(INDEX_MARK, path.stream);
        else
            fputc(*own, path.stream);
    strbuf_close(&path);
    return path.text;
}

/* Whether `copy` is what a Count makes of `first`, that many targets later. Either may be NULL. */
static bool is_copy(const struct node *first, const struct node *copy, size_t later)
{
    struct value_text a, b;

    if (!first || !copy)
        return first == copy;
    if (first->id != copy->id ||
        (first->id == F_LOG_NUMBER ? copy->number != first->number + later
                                   : strcmp(node_value(first, &a), node_value(copy, &b)) != 0))
        return false;
    for (first = first->first, copy = copy->first; first || copy;
         first = first->next, copy = copy->next)
        if (!first || !copy || !is_copy(first, copy, later))
            return false;
    return true;
}

static bool are_alike(const struct node *first, size_t size, const char *path)
{
    const struct node *member = first;
    const char *group = node_typed(first, F_REPORTING_GROUP);
    bool alike = *path != '*' || !groups_has_mark(path);

    for (size_t number = 1; alike && number <= size; number++, member = node_next(member)) {
        struct profile_differences found = compare_settings(first, member, false);
        char *expected = groups_numbered(path, number);
        const char *its_group = node_typed(member, F_REPORTING_GROUP);

        alike = strcmp(expected, node_typed(member, F_PATH)) == 0 &&
                strcmp(group ? group : "", its_group ? its_group : "") == 0;
        for (size_t i = 0; i < found.count; i++)
            alike = alike && (strcmp(found.items[i].key, fields[F_PATH].name) == 0 ||
                              strcmp(found.items[i].key, fields[F_TARGET_NAME].name) == 0);
        /* The comparison passes over what shapes only the output. */
        FOR_EACH_FIELD (id, F_TARGET)
            alike = alike && (!field_is(id, COSMETIC) ||
                              is_copy(node_find(first, id), node_find(member, id), number - 1));
        profile_differences_free(&found);
        free(expected);
    }
    return alike;
}

char *groups_common_path(const struct node *first, size_t size)
{
    char *path = guess_path(first);

    if (are_alike(first, size, path))
        return path;
    free(path);
    return NULL;
}
