#include "profile/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/memory.h"
#include "profile/variants.h"
#include "xml/writer.h"

/* What the writer puts for each byte that XML cannot hold. */
#define REPLACEMENT "\ufffd"

typedef void visit_fn(const struct node *node, const char *path, void *context);

static void visit_values(const struct node *vary, visit_fn *visit, void *context)
{
    const char *keys = node_typed(vary, F_VARY_KEY);
    struct diagnostics reported_elsewhere = { 0 };
    struct value_list values = { 0 };

    if (keys && (strstr(keys, "Path") || strstr(keys, ".In") || strstr(keys, ".From")) &&
        list_split(vary->text, list_width(keys), false, &values, vary->origin, &reported_elsewhere))
        for (size_t i = 0; i < values.count; i++)
            visit(vary, values.parts[i], context);
    list_free(&values);
    diagnostics_free(&reported_elsewhere);
}

static void visit_paths(const struct node *node, visit_fn *visit, void *context)
{
    enum field_id id = node->id == F_SET ? variant_set_field(node) : node->id;

    if (node->text && (field_takes_templates(id) || id == F_SOURCE_PATH || id == F_REPLAY ||
                       (fields[id].parent == F_LOG && field_holds_text(id))))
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
