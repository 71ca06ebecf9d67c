#include "profile/read.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/names.h"
#include "profile/defaults.h"
#include "profile/document_xml.h"
#include "profile/experiment.h"
#include "profile/files.h"
#include "profile/normalise.h"
#include "profile/paths.h"
#include "profile/points.h"
#include "profile/replay.h"
#include "profile/request.h"
#include "profile/requirements.h"
#include "profile/rules.h"
#include "profile/shape.h"
#include "profile/spec.h"
#include "profile/variants.h"

static const struct origin nowhere;

/* A file of nothing but Defaults and Variants is there for others to extend. */
static bool is_only_a_base(const struct node *root)
{
    return !node_find(root, F_SPANS) &&
           (node_find(root, F_DEFAULTS) || node_find(root, F_VARIANTS));
}

/* Each time span is at least one run. This is told before any of them is looked into, which takes
 * most of the time, unless some may yet be left out. */
static bool check_span_count(const struct node *root, const struct profile_request *request,
                             struct diagnostics *list)
{
    size_t count = node_count(root, F_SPAN);

    if (count <= LIMIT_RUNS || request->only.count + request->skip.count > 0)
        return true;
    diagnose_error(list, nowhere,
                   "the profile has %s time spans, which is over the limit of 100,000 runs",
                   units_count(count).text);
    return false;
}

static bool assemble(struct profile *profile, const struct profile_request *request,
                     struct diagnostics *list)
{
    struct document *document = profile->document;
    bool fills_templates = true;

    if (request->translator.translate && !request->translator.takes) {
        if (!request->translator.translate(request->translator.context, NULL, document,
                                           &profile->base_paths, list))
            return false;
    } else if (!request->path && !request->text) {
        fills_templates = request_build(document, request);
    } else if (!files_read(profile, request, list)) {
        return false;
    }
    if (!check_span_count(document->root, request, list) || !variants_check(document, list))
        return false;
    if (request->purpose == PURPOSE_CHECK && is_only_a_base(document->root)) {
        shape_check_values(document->root, list);
        variants_check_alone(document->root, list);
        return false;
    }
    if (!defaults_apply(document, list))
        return false;
    FOR_EACH_NODE (variant, document->root, F_VARIANT)
        names_add(&profile->variants, node_stated_name(variant));
    for (size_t i = 0; i < request->variants.count; i++)
        names_add(&profile->applied_variants, request->variants.items[i]);
    request_apply(document, request, fills_templates ? request->target_count : 0, list);
    FOR_EACH_NODE (span, document->root, F_SPAN)
        experiment_seed(document, span, list);
    /* That --only or --skip has left nothing has been said. */
    return list->error_count == 0 || node_find(document->root, F_SPAN) ||
           request->only.count + request->skip.count == 0;
}

static bool read_experiments(struct profile *profile, struct diagnostics *list)
{
    struct document *document = profile->document;
    size_t errors_before = list->error_count;
    uint64_t runs = 0;

    profile->span_count = node_count(document->root, F_SPAN);
    profile->spans = memory_zeroed(profile->span_count, sizeof *profile->spans);
    document->spans = memory_zeroed(profile->span_count, sizeof(struct node *));
    FOR_EACH_NODE (span, document->root, F_SPAN) {
        struct experiment_spec *experiment = experiment_read(document, span, list);
        bool search = experiment_is_search(experiment);

        document->spans[span->number - 1] = span;
        profile->spans[span->number - 1].experiment = experiment;
        profile->has_experiment |= experiment != NULL;
        runs = add_capped(runs, !experiment ? 1
                                            : multiply_capped(search ? 1 : experiment->point_count,
                                                              experiment->repeat));
    }
    if (list->error_count == errors_before && runs > LIMIT_RUNS)
        diagnose_error(list, nowhere, "the batch has %s%s runs, which is over the limit of 100,000",
                       runs == UINT64_MAX ? "more than " : "", units_count(runs).text);
    return list->error_count == errors_before;
}

static bool check_spans(struct profile *profile, const struct profile_request *request,
                        struct diagnostics *list)
{
    enum profile_purpose purpose = request->purpose;
    struct rule_checker checker = { .list = list,
                                    .to_be_run = purpose == PURPOSE_RUN,
                                    .foresees_run = purpose == PURPOSE_CHECK,
                                    .given_roots = request->from_leader
                                                       ? NULL
                                                       : &profile->document->given_roots };
    struct rule_checker *applied = purpose == PURPOSE_STORED ? NULL : &checker;
    bool valid = true;

    if (applied && !rules_check_profile(applied, profile->document->root))
        return false;
    for (size_t i = 0; i < profile->span_count && (valid || !list->overflowed); i++) {
        /* A limit that --report adds must not pass on what no scenario issued, either. */
        bool checks_limits =
            applied || (request->edit_count > 0 &&
                        node_find_item_below(profile->document->spans[i], F_SCENARIO, NULL));

        valid = points_prepare(profile, i, applied, list) &&
                (!checks_limits || requirements_check(profile, i, request->under_way, list)) &&
                valid;
    }
    return valid;
}

/* What is only printed or compared reads nothing, and a result stands without its traces. */
static bool scan_traces(struct document *document, const struct profile_request *request,
                        struct diagnostics *list)
{
    return (request->purpose != PURPOSE_RUN && request->purpose != PURPOSE_CHECK) ||
           replay_scan_traces(document, request->from_leader, list);
}

static bool check_printable(const struct node *root, const struct profile_request *request,
                            struct diagnostics *list)
{
    const char *format = node_typed(root, F_RESULT_FORMAT);
    bool prints_xml = request->purpose == PURPOSE_PRINT && format && strcmp(format, "xml") == 0;

    return !prints_xml || paths_can_be_printed(root, list);
}

/* Turns the Max 0 that '<1' gave into the Max 1 that release 1.0 hashed, and back. */
static void swap_strict_limits(struct node *root)
{
    FOR_EACH_NODE (span, root, F_SPAN)
        FOR_EACH_NODE (require, span, F_REQUIRE)
            FOR_EACH_CHILD (limit, require)
                if (limit->strict_limit) {
                    const char *text = limit->text;

                    limit->text = limit->strict_limit;
                    limit->strict_limit = text;
                }
}

static uint64_t hash_of(const struct node *root, enum print_form form)
{
    char *essence = document_print(root, form);
    uint64_t hash = XXH3_64bits(essence, strlen(essence));

    free(essence);
    return paths_extend_hash(root, hash);
}

/* A result names every target, whether or not its profile did. */
static void drop_implied_names(struct node *root)
{
    FOR_EACH_NODE (span, root, F_SPAN)
        FOR_EACH_NODE (target, span, F_TARGET)
            if (node_name_is_implied(target))
                node_remove(target, F_TARGET_NAME);
}

static void fill_in(struct profile *profile)
{
    struct node *root = profile->document->root;
    const char *format = node_typed(root, F_RESULT_FORMAT);

    profile->result_format = format ? text_copy(format) : NULL;
    normalise_profile(profile->document, profile->has_experiment);
    spec_read_profile(root, profile);
    for (size_t i = 0; i < profile->span_count; i++) {
        struct span_point first;

        profile_point(profile, i, 0, &first);
        profile->spans[i] = first.span;
        first.span = (struct span_spec){ 0 };
        span_point_free(&first);
    }

    profile->hash = hash_of(root, PRINT_FOR_HASH);
    swap_strict_limits(root);
    profile->hash_1_0 = hash_of(root, PRINT_FOR_HASH_1_0);
    swap_strict_limits(root);
    profile->result_text = document_print(root, PRINT_FOR_RESULT);
    if (profile->document->from_result)
        drop_implied_names(root);
    profile->text = document_print(root, PRINT_AS_STATED);
}

struct profile *profile_read(const struct profile_request *request, struct diagnostics *list)
{
    struct profile *profile = memory_zeroed(1, sizeof *profile);
    size_t errors_before = list->error_count;

    profile->document = document_new();

    struct node *root = profile->document->root;
    if (assemble(profile, request, list) && shape_check(root, list) &&
        list->error_count == errors_before && shape_check_members(root, list) &&
        read_experiments(profile, list) && document_validate(root, list) &&
        scan_traces(profile->document, request, list) && check_spans(profile, request, list) &&
        check_printable(root, request, list)) {
        fill_in(profile);
        if (request->purpose != PURPOSE_STORED)
            rules_check_seeds(profile, list);
        return profile;
    }
    profile_free(profile);
    return NULL;
}

struct profile *profile_read_stored(char *path, const char *text)
{
    struct diagnostics ignored = { 0 };
    struct profile *profile = profile_read(
        &(struct profile_request){ .purpose = PURPOSE_STORED, .path = path, .text = text },
        &ignored);

    diagnostics_free(&ignored);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    for (size_t i = 0; i < profile->span_count; i++) {
        spec_free_span(&profile->spans[i]);
        experiment_free(profile->spans[i].experiment);
    }
    spec_free_profile(profile);
    document_free(profile->document);
    free(profile->spans);
    free(profile->text);
    free(profile->result_text);
    names_free(&profile->base_paths);
    names_free(&profile->variants);
    names_free(&profile->applied_variants);
    free(profile->source_path);
    free(profile->result_format);
    free(profile);
}
