#include "profile/brief.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/experiment.h"
#include "profile/groups.h"
#include "profile/read.h"
#include "profile/replay.h"
#include "profile/variants.h"
#include "xml/writer.h"

struct printer {
    struct xml_writer writer;
    bool joins_groups;
    const char *group_path; /* of the group that is being printed; or NULL */

    /* Of the time span at hand. */
    bool has_passes;
    bool has_experiment;
    bool has_variants; /* then normalise.c leaves some defaults open, and what is stated counts */
};

static bool is_needed(const struct printer *printer, const struct node *node);

static bool has_needed_child(const struct printer *printer, const struct node *node)
{
    FOR_EACH_CHILD (child, node)
        if (is_needed(printer, child))
            return true;
    return false;
}

/* Whether leaving it out would change the flat profile. This undoes normalise.c. */
static bool is_needed(const struct printer *printer, const struct node *node)
{
    const struct node *owner = node->parent;
    bool is_default = node->number == fields[node->id].fallback;

    switch (node->id) {
    case F_RESULT_FORMAT:
        return false; /* it is the xml of -Rpxml */
    case F_MEASURE_LATENCY:
    case F_MEASURE_SERIES:
        return !printer->has_experiment && !is_default;
    case F_DURATION:
        return printer->has_variants || printer->has_passes || !is_default;
    case F_WARMUP:
        return printer->has_variants || (printer->has_passes ? node->number > 0 : !is_default);
    case F_BLOCK_SIZE:
        return !is_default && (printer->has_variants || !node_find(owner, F_BLOCK_SIZES));
    case F_STRIDE:
        return printer->has_variants || node_find(owner, F_BLOCK_SIZES) ||
               node->number != node_number(owner, F_BLOCK_SIZE);
    case F_REQUESTS:
        return node_find(owner, F_REPLAY) ? node->number != REPLAY_USUAL_REQUESTS : !is_default;
    case F_INTERLOCKED:
        return printer->has_variants || !is_default;
    case F_REMOVE_AFTER:
        return !node_is_file_target(owner) || !node->number;
    case F_PATTERN:
        return !is_default || owner->first != owner->last;
    default:
        return !field_is(node->id, ALWAYS) || !is_default || has_needed_child(printer, node);
    }
}

/* The value of a Set, or one in a Vary, which is spelt as the flat profile prints it. */
static char *with_unit(enum field_id id, const char *text)
{
    uint64_t number;
    bool has_unit = fields[id].kind >= KIND_SIZE && fields[id].kind <= KIND_WHOLE_MILLISECONDS;

    return text_copy(has_unit && value_parse(id, text, &number) ? value_respell(id, text, true).text
                                                                : text);
}

/* `text` is the Vary's list, or one end of its search. */
static char *varied_with_units(const struct node *vary, const char *text)
{
    struct diagnostics none = { 0 };
    struct vary_spec keys = { 0 };
    struct value_list values = { 0 };

    if (vary_read_keys(&keys, node_typed(vary, F_VARY_KEY), vary->parent->parent, vary->origin,
                       &none) &&
        list_split(text, keys.key_count, false, &values, vary->origin, &none)) {
        for (size_t i = 0; i < values.count; i++) {
            char *plain = values.parts[i];

            values.parts[i] = with_unit(keys.keys[i % keys.key_count].parsed->id, plain);
            free(plain);
        }
    }

    char *joined = list_join(&values);

    list_free(&values);
    vary_free(&keys);
    diagnostics_free(&none);
    return joined;
}

static char *value_of(const struct printer *printer, const struct node *node)
{
    struct value_text buffer;
    const char *plain = node_value(node, &buffer);

    if (node->id == F_PATH && printer->group_path)
        return text_copy(printer->group_path);
    if (node->id == F_VARY || node->id == F_VARY_FROM || node->id == F_VARY_TO)
        return varied_with_units(node->id == F_VARY ? node : node->parent, plain);
    return with_unit(node->id == F_SET ? variant_set_field(node) : node->id, plain);
}

static void print_node(struct printer *printer, const struct node *node);
static void print_targets(struct printer *printer, const struct node *targets);

static void print_children(struct printer *printer, const struct node *node, enum field_id except)
{
    /* An empty IoRing or ETW would count as absent. */
    bool needs_one =
        (node->id == F_IO_RING || node->id == F_ETW) && !has_needed_child(printer, node);

    FOR_EACH_PRINTED (child, node) {
        if (child->id != except && (needs_one || is_needed(printer, child)))
            print_node(printer, child);
        needs_one = false;
    }
}

static void print_node(struct printer *printer, const struct node *node)
{
    const struct field *field = &fields[node->id];
    char *value = value_of(printer, node);

    if (node->id == F_SPAN) {
        printer->has_experiment = node_find(node, F_EXPERIMENT) != NULL;
        printer->has_variants = variants_are_varied(node);
        printer->has_passes = false;
        FOR_EACH_NODE (target, node, F_TARGET)
            printer->has_passes = printer->has_passes || node_ends_by_itself(target);
    }
    if (field->traits & ATTRIBUTE) {
        xml_attribute(&printer->writer, field->name, "%s", value);
    } else {
        xml_open(&printer->writer, field->name);
        if (node->id == F_TARGETS)
            print_targets(printer, node);
        else
            print_children(printer, node, F_NONE);
        if (*value)
            xml_text(&printer->writer, "%s", value);
        xml_close(&printer->writer);
    }
    free(value);
}

/* Prints the targets from `first` on as one with a Count, if they can be. Returns how many. */
static size_t print_group(struct printer *printer, const struct node *first)
{
    struct value_text stem;
    size_t size = printer->joins_groups ? groups_run_from(first, &stem) : 0;
    char *path = size > 0 ? groups_common_path(first, size) : NULL;

    if (path) {
        xml_open(&printer->writer, fields[F_TARGET].name);
        xml_attribute(&printer->writer, fields[F_TARGET_NAME].name, "%s", stem.text);
        xml_attribute(&printer->writer, fields[F_COUNT].name, "%zu", size);
        printer->group_path = path;
        print_children(printer, first, F_TARGET_NAME);
        printer->group_path = NULL;
        xml_close(&printer->writer);
    } else {
        size = 0;
    }
    free(path);
    return size;
}

static void print_targets(struct printer *printer, const struct node *targets)
{
    size_t printed_ahead = 0;

    FOR_EACH_CHILD (target, targets) {
        if (printed_ahead == 0)
            printed_ahead = print_group(printer, target);
        if (printed_ahead == 0)
            print_node(printer, target);
        else
            printed_ahead--;
    }
}

static bool try_printing(const struct profile *profile, bool joins_groups, FILE *out)
{
    struct diagnostics ignored = { 0 };
    struct strbuf text;

    strbuf_open(&text);
    print_node(&(struct printer){ .writer = { .out = text.stream }, .joins_groups = joins_groups },
               profile->document->root);
    strbuf_close(&text);

    struct profile *again = profile_read(
        &(struct profile_request){ .purpose = PURPOSE_PRINT, .text = text.text }, &ignored);
    bool same = again && again->hash == profile->hash;

    if (same)
        fputs(text.text, out);
    profile_free(again);
    diagnostics_free(&ignored);
    free(text.text);
    return same;
}

bool brief_print(const struct profile *profile, FILE *out, struct error *err)
{
    /* A Count cannot always be had: a Vary may name one of its targets, for one. */
    return try_printing(profile, true, out) || try_printing(profile, false, out) ||
           error_set(err, "this profile has no brief form with the same hash; drop --brief");
}
