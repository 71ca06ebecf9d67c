#include "profile/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/memory.h"
#include "profile/edit.h"
#include "profile/experiment.h"
#include "xml/writer.h"

struct filler {
    struct document *document;
    char *const *arguments;
    size_t count;
    bool *used;
    struct diagnostics *list;
};

/* The argument that the path stands for, or NULL. */
static const char *argument_for(struct filler *filler, const char *path, struct origin origin)
{
    if (!path || *path != '*')
        return NULL;

    unsigned long long number = strtoull(path + 1, NULL, 10);
    if (path[1 + strspn(path + 1, DIGITS)] || number == 0 || number > UINT32_MAX) {
        diagnose_error(filler->list, origin,
                       "Path cannot be \"%s\": a template is * and a number from 1, as in *1",
                       path);
        return NULL;
    }
    if (number > filler->count) {
        if (filler->count > 0)
            diagnose_error(filler->list, origin,
                           "the template %s needs %llu targets on the command line, which has %zu",
                           path, number, filler->count);
        return NULL;
    }
    filler->used[number - 1] = true;
    return filler->arguments[number - 1];
}

/* A Vary that cannot be read is reported here, or its targets would be blamed as unused. */
static void fill_vary(struct filler *filler, struct node *node)
{
    const char *key = node_typed(node, F_VARY_KEY);
    struct vary_spec keys = { 0 };
    struct value_list values = { 0 };

    if (key && node->text && strchr(node->text, '*') &&
        vary_read_keys(&keys, key, node->origin, filler->list) &&
        list_split(node->text, keys.key_count, false, &values, node->origin, filler->list)) {
        for (size_t i = 0; i < values.count; i++) {
            bool is_path = keys.keys[i % keys.key_count].parsed->id == F_PATH;
            const char *argument =
                is_path ? argument_for(filler, values.parts[i], node->origin) : NULL;

            if (argument) {
                free(values.parts[i]);
                values.parts[i] = text_copy(argument);
            }
        }
        node->text = document_keep(filler->document, list_join(&values));
    }
    list_free(&values);
    vary_free(&keys);
}

static void fill_path(struct filler *filler, struct node *path)
{
    const char *argument = path ? argument_for(filler, path->text, path->origin) : NULL;

    if (argument)
        path->text = document_keep(filler->document, text_copy(argument));
}

void paths_fill_templates(struct document *document, char *const *arguments, size_t argument_count,
                          struct diagnostics *list)
{
    struct filler filler = { document, arguments, argument_count,
                             memory_zeroed(argument_count, sizeof(bool)), list };
    size_t errors_before = list->error_count;

    FOR_EACH_NODE (span, document->root, F_SPAN) {
        FOR_EACH_NODE (target, span, F_TARGET)
            fill_path(&filler, node_find(target, F_PATH));
        FOR_EACH_NODE (vary, span, F_VARY)
            fill_vary(&filler, vary);
    }

    bool sound = list->error_count == errors_before;
    for (size_t i = 0; sound && i < argument_count; i++)
        if (!filler.used[i])
            diagnose_error(list, (struct origin){ 0 },
                           "the target %s is not used: the profile has no template *%zu as a Path "
                           "(--set Path=FILE replaces the paths that it has)",
                           arguments[i], i + 1);
    free(filler.used);
}

/* What the writer puts for each byte that XML cannot hold. */
#define REPLACEMENT "\ufffd"

typedef void visit_fn(const struct node *node, const char *path, void *context);

static void visit_values(const struct node *vary, visit_fn *visit, void *context)
{
    const char *keys = node_typed(vary, F_VARY_KEY);
    struct diagnostics reported_elsewhere = { 0 };
    struct value_list values = { 0 };

    if (keys && strstr(keys, "Path") &&
        list_split(vary->text, list_width(keys), false, &values, vary->origin, &reported_elsewhere))
        for (size_t i = 0; i < values.count; i++)
            visit(vary, values.parts[i], context);
    list_free(&values);
    diagnostics_free(&reported_elsewhere);
}

static void visit_paths(const struct node *node, visit_fn *visit, void *context)
{
    if (node->text && (node->id == F_PATH || node->id == F_SOURCE_PATH))
        visit(node, node->text, context);
    else if (node->text && node->id == F_VARY)
        visit_values(node, visit, context);
    FOR_EACH_CHILD (child, node)
        visit_paths(child, visit, context);
}

static void refuse_unprintable(const struct node *node, const char *path, void *list)
{
    /* Quotes keep the blanks of a varied value. */
    bool padded = node->id != F_VARY && value_is_padded(path);

    if (!padded && value_fits_xml(path))
        return;

    char *shown = xml_clean_text(path);
    diagnose_error(
        list, (struct origin){ 0 },
        "a profile cannot hold the path \"%s\", which %s; put the template *1 in its "
        "place, or name it through a symbolic link [X15]",
        shown, padded ? "starts or ends with a blank" : "is not UTF-8 or holds control characters");
    free(shown);
}

bool paths_can_be_printed(const struct node *root, struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    visit_paths(root, refuse_unprintable, list);
    return list->error_count == errors_before;
}

static void refuse_misspelt(const struct node *node, const char *path, void *list)
{
    struct stat status;

    if (node->origin.line && strstr(path, REPLACEMENT) && lstat(path, &status) != 0)
        diagnose_error(list, node->origin,
                       "the result could not keep the path \"%s\", which was not UTF-8 or held "
                       "control characters; give it again with %s [X15]",
                       path, node->id == F_VARY ? "--vary" : "--set");
}

void paths_check_stored(const struct node *root, struct diagnostics *list)
{
    visit_paths(root, refuse_misspelt, list);
}

static void hash_unprintable(const struct node *node, const char *path, void *context)
{
    uint64_t *hash = context;

    (void)node;
    if (!value_fits_xml(path))
        *hash = XXH3_64bits_withSeed(path, strlen(path), *hash);
}

uint64_t paths_extend_hash(const struct node *root, uint64_t hash)
{
    visit_paths(root, hash_unprintable, &hash);
    return hash;
}
