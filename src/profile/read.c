#include "profile/read.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"
#include "profile/document_xml.h"
#include "profile/experiment.h"
#include "profile/normalise.h"
#include "profile/paths.h"
#include "profile/points.h"
#include "profile/request.h"
#include "profile/requirements.h"
#include "profile/rules.h"
#include "profile/shape.h"
#include "profile/spec.h"

static const struct origin nowhere;

char *profile_shipped_folder(void)
{
    static const char *const places[] = { "../share/diskspd/profiles", "../profiles",
                                          "../../profiles" };
    char *binary = realpath("/proc/self/exe", NULL);
    char *slash = binary ? strrchr(binary, '/') : NULL;
    char *folder = NULL;

    for (size_t i = 0; slash && !folder && i < COUNT_OF(places); i++) {
        char *place = text_format("%.*s/%s", (int)(slash - binary), binary, places[i]);

        folder = realpath(place, NULL);
        free(place);
    }
    free(binary);
    return folder;
}

/* A file of that name wins over a shipped profile. */
static char *resolve(const struct profile_request *request)
{
    const char *name = request->path;
    struct stat status;
    bool is_file = stat(name, &status) == 0 && !S_ISDIR(status.st_mode);
    bool may_be_shipped = !is_file && !strchr(name, '/') && request->purpose != PURPOSE_STORED;
    char *folder = may_be_shipped ? profile_shipped_folder() : NULL;
    char *shipped = folder ? text_format("%s/%s.xml", folder, name) : NULL;

    free(folder);
    if (shipped && access(shipped, F_OK) == 0)
        return shipped;
    free(shipped);
    return text_copy(name);
}

static bool is_unknown_name(const char *path)
{
    struct stat status;

    return path && !strchr(path, '/') && stat(path, &status) != 0;
}

static bool read_source(struct profile *profile, const struct profile_request *request,
                        struct diagnostics *list)
{
    struct xml_source source;
    struct error err;
    bool ok;

    if (request->text) {
        ok = xml_source_from_bytes(request->path ? request->path : "profile", request->text,
                                   strlen(request->text), &source, &err);
    } else {
        if (strcmp(request->path, "-") != 0)
            profile->source_path = resolve(request);
        ok = xml_source_read_head(profile->source_path ? profile->source_path : "-", &source, &err);
    }
    if (!ok)
        return diagnose_error(list, nowhere, "%s%s", err.text,
                              is_unknown_name(profile->source_path)
                                  ? "; diskspd --list-profiles names the shipped profiles"
                                  : "");
    ok = document_read(profile->document, &source, request->purpose == PURPOSE_STORED, list);
    xml_source_free(&source);
    return ok;
}

static bool assemble(struct profile *profile, const struct profile_request *request,
                     struct diagnostics *list)
{
    struct document *document = profile->document;
    bool fills_templates = true;

    if (!request->path && !request->text)
        fills_templates = request_build(document, request);
    else if (!read_source(profile, request, list))
        return false;
    for (size_t i = 0; i < request->edit_count; i++)
        request_edit(document, &request->edits[i], list);
    if (request->purpose != PURPOSE_STORED && document->from_result)
        paths_check_stored(document->root, list);
    if (request->purpose != PURPOSE_STORED)
        paths_fill_templates(document, request->targets,
                             fills_templates ? request->target_count : 0, list);
    FOR_EACH_NODE (span, document->root, F_SPAN)
        experiment_seed(document, span);
    return true;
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
    struct rule_checker checker = { .list = list, .to_be_run = purpose == PURPOSE_RUN };
    struct rule_checker *applied = purpose == PURPOSE_STORED ? NULL : &checker;
    bool valid = true;

    if (applied)
        rules_check_profile(applied, profile->document->root);
    for (size_t i = 0; i < profile->span_count && (valid || !list->overflowed); i++) {
        valid = points_prepare(profile, i, applied, list) &&
                (!applied || requirements_check(profile, i, request->under_way, list)) && valid;
    }
    return valid;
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

static uint64_t hash_of(const struct node *root)
{
    char *essence = document_print(root, COSMETIC);
    uint64_t hash = XXH3_64bits(essence, strlen(essence));

    free(essence);
    return paths_extend_hash(root, hash);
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

    profile->hash = hash_of(root);
    swap_strict_limits(root);
    profile->hash_1_0 = hash_of(root);
    swap_strict_limits(root);
    profile->text = document_print(root, 0);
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
        check_spans(profile, request, list) && check_printable(root, request, list)) {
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
    free(profile->source_path);
    free(profile->result_format);
    free(profile);
}
