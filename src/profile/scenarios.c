#include "profile/scenarios.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"

enum { LIMIT_SIZES = 1000 }; /* in the mix of a set */

static size_t count_steps(const struct node *scenario)
{
    size_t count = 0;

    FOR_EACH_CHILD (child, scenario)
        count += field_is_step(child->id);
    return count;
}

static bool check_limit(const struct node *holder, size_t count, const char *noun, size_t limit,
                        struct diagnostics *list)
{
    return count <= limit ||
           diagnose_error(list, holder->origin, "<%s> has %zu %s, which is over the limit of %zu",
                          fields[holder->id].name, count, noun, limit);
}

static bool check_limits(const struct node *target, struct diagnostics *list)
{
    const struct node *sets = node_find(target, F_FILE_SETS);
    const struct node *scenarios = node_find(target, F_SCENARIOS);

    if (!scenarios)
        return diagnose_error(list, sets->origin,
                              "the target has FileSets, but no Scenarios to work on them");
    if (!sets)
        return diagnose_error(list, scenarios->origin,
                              "the target has Scenarios, but no FileSets for them to work on");

    bool valid = check_limit(sets, node_count(sets, F_FILE_SET), "sets", LIMIT_FILE_SETS, list) &&
                 check_limit(scenarios, node_count(scenarios, F_SCENARIO), "scenarios",
                             LIMIT_SCENARIOS, list);

    FOR_EACH_CHILD (set, sets)
        valid = valid && check_limit(set, node_count(set, F_FILES_MIX), "sizes", LIMIT_SIZES, list);
    FOR_EACH_NODE (scenario, scenarios, F_SCENARIO)
        valid = valid && check_limit(scenario, count_steps(scenario), "steps", LIMIT_STEPS, list);
    return valid;
}

static void refuse_namesake(const struct node *node, struct diagnostics *list)
{
    for (const struct node *other = node_find(node->parent, node->id); other != node;
         other = node_next(other)) {
        if (strcmp(node_stated_name(other), node_stated_name(node)) == 0) {
            diagnose_error(list, node->origin, "the Name \"%s\" is also that of the %s on line %lu",
                           node_stated_name(node), fields[node->id].name, other->origin.line);
            return;
        }
    }
}

bool scenarios_shapes_files(enum field_id id)
{
    return id == F_FILES_EXISTING || id == F_FILES_SIZE || id == F_FILES_MIX ||
           id == F_FILES_PER_DIRECTORY || id == F_FILES_PRIVATE || id == F_FILES_IN;
}

static void check_set(const struct node *set, struct diagnostics *list)
{
    const char *name = node_stated_name(set);
    bool has_from = node_find(set, F_FILES_FROM) != NULL;

    refuse_namesake(set, list);
    FOR_EACH_CHILD (setting, set)
        if (has_from && scenarios_shapes_files(setting->id))
            diagnose_error(list, setting->origin,
                           "the set %s cannot have both From and %s, since your own files are "
                           "taken as they are",
                           name, fields[setting->id].name);
    if (!has_from && !node_find(set, F_FILES_COUNT))
        diagnose_error(list, set->origin,
                       "the set %s needs a Count of files, or From to use your own", name);
    if (node_find(set, F_FILES_SIZE) && node_find(set, F_FILES_MIX))
        diagnose_error(list, node_find(set, F_FILES_MIX)->origin,
                       "the set %s has both the attribute Size and a mix of <Size> elements; keep "
                       "one of them",
                       name);
    if (node_find(set, F_FILES_ZIPF) && node_find(set, F_FILES_ORDER))
        diagnose_error(list, node_find(set, F_FILES_ZIPF)->origin,
                       "the set %s cannot have both Zipf and an Order, since each says how files "
                       "are picked",
                       name);
}

/* A metric is [target.][scenario.|operation.]NAME, and reports list the three side by side. */
static void check_scenario_name(const struct node *scenario, struct diagnostics *list)
{
    const char *name = node_stated_name(scenario);
    const char *other = operation_find(name) < OP_COUNT ? "an operation"
                        : strcmp(name, "total") == 0    ? "the total"
                                                        : NULL;

    refuse_namesake(scenario, list);
    if (other)
        diagnose_error(
            list, scenario->origin,
            "a scenario cannot be named \"%s\", since metrics and reports could not tell "
            "it from %s; give it another Name",
            name, other);
}

uint32_t scenarios_set_index(const struct node *target, const char *name)
{
    uint32_t index = 0;

    FOR_EACH_NODE (set, name ? target : NULL, F_FILE_SET) {
        if (strcmp(node_stated_name(set), name) == 0)
            return index;
        index++;
    }
    return NO_SET;
}

enum step_kind scenarios_step_kind(const struct node *step)
{
    enum step_kind kind = 0;

    while (strcmp(step_names[kind], fields[step->id].name) != 0)
        kind++;
    return kind;
}

static void refuse_unknown_set(const struct node *target, const struct node *attribute,
                               struct diagnostics *list)
{
    struct suggestion nearest = { .typed = attribute->text };
    char *names = NULL;

    FOR_EACH_NODE (set, target, F_FILE_SET) {
        suggestion_offer(&nearest, node_stated_name(set));
        text_append(&names, "%s%s", names ? ", " : "", node_stated_name(set));
    }
    diagnose_error(list, attribute->origin,
                   "%s of %s names the set \"%s\", but the target has only %s%s",
                   fields[attribute->id].name, fields[attribute->parent->id].name, attribute->text,
                   names, suggestion_text(&nearest).text);
    free(names);
}

bool scenarios_check_shape(const struct node *target, struct diagnostics *list)
{
    size_t errors_before = list->error_count;
    bool any_runs = false;

    if (list->error_count > DIAGNOSTICS_LIMIT || !check_limits(target, list))
        return false;
    FOR_EACH_NODE (set, target, F_FILE_SET)
        check_set(set, list);
    FOR_EACH_NODE (scenario, target, F_SCENARIO) {
        check_scenario_name(scenario, list);
        any_runs |= node_number(scenario, F_SCENARIO_WEIGHT) > 0;
        FOR_EACH_CHILD (step, scenario)
            FOR_EACH_CHILD (attribute, step)
                if (fields[attribute->id].kind == KIND_NAME &&
                    list->error_count <= DIAGNOSTICS_LIMIT &&
                    scenarios_set_index(target, attribute->text) == NO_SET)
                    refuse_unknown_set(target, attribute, list);
    }
    if (!any_runs)
        diagnose_error(list, node_find(target, F_SCENARIOS)->origin,
                       "every scenario of the target has the Weight 0, so it has nothing to run");
    return list->error_count == errors_before;
}

bool scenarios_follow(const struct node *target, struct files_spec *files, struct diagnostics *list)
{
    struct step_fault fault;

    if (scenarios_resolve(files, &fault))
        return true;

    const struct node *scenario = node_find(target, F_SCENARIO);
    for (size_t i = 0; i < fault.scenario; i++)
        scenario = scenario->next;

    struct origin origin = scenario->origin;
    size_t number = 0;
    FOR_EACH_CHILD (step, scenario)
        if (field_is_step(step->id) && number++ == fault.step)
            origin = step->origin;
    return diagnose_error(list, origin, "in step %zu of the scenario %s, %s", fault.step + 1,
                          node_stated_name(scenario), fault.error.text);
}
