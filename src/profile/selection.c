#include "profile/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "profile/experiment.h"
#include "profile/groups.h"
#include "profile/names.h"
#include "profile/requirements.h"

struct choice {
    const char *text;
    char *span;   /* NULL: any */
    char *target; /* NULL: any */
    bool by_stem; /* no target has that very name, so guest stands for guest1, guest2... */
    bool fits;    /* something has the name */
    bool keeps;   /* of --only: some target is left for it */
};

struct choices {
    struct choice *items;
    size_t count;
};

static bool is_called(const struct node *node, const char *pattern)
{
    return fnmatch(pattern, node_name(node).text, 0) == 0 || node_has_name(node, pattern);
}

static bool takes_in(const struct choice *choice, const struct node *span,
                     const struct node *target)
{
    return (!choice->span || is_called(span, choice->span)) &&
           (!choice->target || is_called(target, choice->target) ||
            (choice->by_stem && name_is_member(node_name(target).text, choice->target)));
}

static bool fits_any(const struct choice *choice, const struct node *root)
{
    FOR_EACH_NODE (span, root, F_SPAN)
        FOR_EACH_NODE (target, span, F_TARGET)
            if (takes_in(choice, span, target))
                return true;
    return false;
}

static struct choice read_choice(struct document *document, const char *text,
                                 struct diagnostics *list)
{
    const char *dot = strchr(text, '.');
    struct choice choice = { .text = text,
                             .span = text_format("%.*s", (int)strcspn(text, "."), text) };

    if (!dot && fits_any(&choice, document->root)) {
        choice.fits = true;
        return choice;
    }
    choice.target = dot ? text_copy(dot + 1) : choice.span;
    choice.span = dot ? choice.span : NULL;

    /* guest1? and guest[1-4] pick among the targets of a group, as guest3 does. */
    size_t plain = strcspn(choice.target, "*?[");
    char *example =
        text_format("%.*s%s", (int)plain, choice.target, choice.target[plain] ? "1" : "");

    groups_split(document, example, list);
    free(example);
    choice.by_stem = !fits_any(&choice, document->root);
    choice.fits = fits_any(&choice, document->root);
    return choice;
}

static struct choices read_choices(struct document *document, const char *option,
                                   const struct names *names, struct diagnostics *list)
{
    struct choices choices = { 0 };

    for (size_t i = 0; i < names->count; i++) {
        struct choice choice = read_choice(document, names->items[i], list);

        if (!choice.fits)
            names_refuse(document->root, choice.text, "time span or target",
                         (struct origin){ .source = option }, list);
        *ARRAY_APPEND(choices.items, choices.count) = choice;
    }
    return choices;
}

static void free_choices(struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        free(choices->items[i].span);
        free(choices->items[i].target);
    }
    free(choices->items);
}

static bool is_wanted(const struct choices *only, const struct node *span,
                      const struct node *target)
{
    bool named[2] = { false, false }; /* a lone time span; a lone target */
    bool taken[2] = { false, false };

    for (const struct choice *choice = only->items; choice < only->items + only->count; choice++) {
        bool takes = takes_in(choice, span, target);

        if (choice->span && choice->target && takes)
            return true;
        if (!choice->span || !choice->target) {
            named[choice->target != NULL] = true;
            taken[choice->target != NULL] |= takes;
        }
    }
    return (named[0] || named[1]) && named[0] == taken[0] && named[1] == taken[1];
}

struct selection {
    struct choices only, skip;
    struct document *document;
    struct diagnostics *list;
};

static bool is_target_left_out(struct node *target, void *context)
{
    struct selection *selection = context;
    const struct node *span = target->parent->parent;

    if (selection->only.count > 0 && !is_wanted(&selection->only, span, target))
        return true;
    for (size_t i = 0; i < selection->skip.count; i++)
        if (takes_in(&selection->skip.items[i], span, target))
            return true;
    for (size_t i = 0; i < selection->only.count; i++)
        selection->only.items[i].keeps |= takes_in(&selection->only.items[i], span, target);
    return false;
}

/* Whether a Vary or a Require has a target to apply to. */
static bool applies(struct node *node, struct node *span)
{
    const char *subject = node_typed(node, node->id == F_VARY ? F_VARY_KEY : F_REQUIRE_METRIC);
    struct diagnostics reported_later = { 0 };
    struct vary_spec vary = { 0 };
    struct metric_name name;
    bool fits = false;

    if (subject && node->id == F_VARY &&
        vary_read_keys(&vary, subject, span, node->origin, &reported_later)) {
        vary_bind(&vary, span);
        fits = vary_fits(&vary, span);
    } else if (subject && node->id == F_REQUIRE &&
               metric_read_name(subject, span, &name, node->origin, &reported_later)) {
        metric_prefer_target(&name, span);
        fits = metric_fit(span, &name) != FIT_NONE;
    }
    vary_free(&vary);
    diagnostics_free(&reported_later);
    return fits;
}

static bool has_lost_its_target(struct node *node, void *context)
{
    const struct selection *selection = context;

    if (!node->marked || applies(node, node->parent->parent))
        return false;
    diagnose_warning(selection->list, node->origin,
                     "the %s of %s is left out with its target [W18]", fields[node->id].name,
                     node_typed(node, node->id == F_VARY ? F_VARY_KEY : F_REQUIRE_METRIC));
    return true;
}

static void renumber(struct document *document, struct node *parent)
{
    uint64_t position = 0;

    FOR_EACH_CHILD (child, parent)
        node_renumber(document, child, ++position);
}

static bool is_span_left_out(struct node *span, void *context)
{
    struct selection *selection = context;
    struct node *targets = node_find(span, F_TARGETS);
    struct node *experiment = node_find(span, F_EXPERIMENT);

    /* A time span without targets is a fault, and stays to be reported. */
    if (!targets || !targets->first)
        return false;
    /* So does a Vary or a Require that fitted nothing to begin with. */
    for (struct node *node = experiment ? experiment->first : NULL; node; node = node->next)
        node->marked = (node->id == F_VARY || node->id == F_REQUIRE) && applies(node, span);
    node_remove_if(targets, is_target_left_out, selection);
    if (!targets->first)
        return true;
    renumber(selection->document, targets);
    if (experiment && experiment->first) {
        node_remove_if(experiment, has_lost_its_target, selection);
        experiment->cancels = true;
    }
    return false;
}

void selection_apply(struct document *document, const struct names *only, const struct names *skip,
                     struct diagnostics *list)
{
    size_t errors_before = list->error_count;
    struct node *spans = node_find(document->root, F_SPANS);
    struct selection selection = { .document = document, .list = list };

    selection.only = read_choices(document, "--only", only, list);
    selection.skip = read_choices(document, "--skip", skip, list);
    if (spans && list->error_count == errors_before) {
        node_remove_if(spans, is_span_left_out, &selection);
        renumber(document, spans);
        for (size_t i = 0; spans->first && i < selection.only.count; i++)
            if (!selection.only.items[i].keeps)
                diagnose_error(list, (struct origin){ .source = "--only" },
                               "the other names leave nothing of %s to run; timespan.target names "
                               "a target of one time span",
                               selection.only.items[i].text);
        if (!spans->first)
            diagnose_error(list, (struct origin){ 0 }, "%s nothing to run",
                           !skip->count   ? "--only leaves"
                           : !only->count ? "--skip leaves"
                                          : "--only and --skip leave");
    }
    free_choices(&selection.only);
    free_choices(&selection.skip);
}
