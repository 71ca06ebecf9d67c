#include "profile/templates.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "profile/edit.h"
#include "profile/experiment.h"
#include "profile/own_files.h"
#include "profile/variants.h"

struct filler {
    struct templates *templates;
    struct document *document;
    bool only_notes;
    const char *file_name; /* for a file that a template puts in a directory */
    struct diagnostics *list;
};

struct templates templates_open(char *const *arguments, size_t count)
{
    return (struct templates){ arguments, count, memory_zeroed(count, sizeof(bool)) };
}

void templates_close(struct templates *templates)
{
    free(templates->used);
}

/* Beside a directory or a device is other storage than in it, so a name is never made there. */
static char *join(const struct filler *filler, const char *argument, const char *rest,
                  const char *template, struct origin origin)
{
    size_t length = strlen(argument);
    bool ends_in_slash = length > 0 && argument[length - 1] == '/';
    struct stat status;
    bool exists = *rest && stat(argument, &status) == 0;

    if (!*rest || *rest == '/')
        return text_format("%s%s", argument, rest + (*rest && ends_in_slash));
    if (ends_in_slash || (exists && S_ISDIR(status.st_mode)))
        return text_format("%s%s%s%s", argument, ends_in_slash ? "" : "/", filler->file_name, rest);
    if (exists && !S_ISREG(status.st_mode)) {
        diagnose_error(filler->list, origin,
                       "the Path %s makes files, so it needs a directory or a file's name, and %s "
                       "is neither",
                       template, argument);
        return NULL;
    }
    return text_format("%s%s", argument, rest);
}

/* What the path stands for, to be freed; NULL if it stays as it is. */
static char *filled(struct filler *filler, enum field_id id, const char *path, struct origin origin)
{
    struct templates *templates = filler->templates;

    if (!path || *path != '*')
        return NULL;
    if (!path[1] && id == F_PATH) {
        memset(templates->used, true, templates->count);
        return NULL;
    }

    const char *rest = path + 1 + strspn(path + 1, DIGITS);
    unsigned long long number = rest > path + 1 ? strtoull(path + 1, NULL, 10) : 0;
    /* *1.old would lie beside what the user named. */
    if (number == 0 || number > UINT32_MAX ||
        (*rest && !strchr(id == F_FILES_FROM ? "/" : "/.-_{", *rest))) {
        diagnose_error(filler->list, origin,
                       "%s cannot be \"%s\": a template is * and a number from 1, as in %s",
                       fields[id].name, path,
                       id == F_PATH ? "*1, *1/log.dat or *1.{n}; or * alone, for each target of "
                                      "the command line"
                                    : "*2 or *1/train");
        return NULL;
    }
    if (number > templates->count) {
        if (templates->count > 0)
            diagnose_error(filler->list, origin,
                           "the template %s needs %llu targets on the command line, which has %zu",
                           path, number, templates->count);
        return NULL;
    }
    templates->used[number - 1] = true;
    if (filler->only_notes)
        return NULL;
    return id == F_FILES_FROM ? own_files_below(templates->arguments[number - 1], rest)
                              : join(filler, templates->arguments[number - 1], rest, path, origin);
}

static void fill_text(struct filler *filler, enum field_id id, struct node *node)
{
    char *path = node ? filled(filler, id, node->text, node->origin) : NULL;

    if (path)
        node->text = document_keep(filler->document, path);
}

/* The list * is that of all the arguments. */
static void list_arguments(const struct templates *templates, struct value_list *values)
{
    list_free(values);
    values->width = 1;
    for (size_t i = 0; i < templates->count; i++)
        *ARRAY_APPEND(values->parts, values->count) = text_format("*%zu", i + 1);
}

static void refuse_star(struct filler *filler, const struct node *node)
{
    diagnose_error(filler->list, node->origin,
                   "the Path * sets how many targets there are, so it cannot be one point of "
                   "several; use *1, *2 and so on");
}

/* A Vary that cannot be read is reported here, or its targets would be blamed as unused. */
static void fill_vary(struct filler *filler, struct node *node)
{
    const char *key = node_typed(node, F_VARY_KEY);
    struct vary_spec keys = { 0 };
    struct value_list values = { 0 };

    if (key && node->text && strchr(node->text, '*') &&
        vary_read_keys(&keys, key, node->parent->parent, node->origin, filler->list) &&
        list_split(node->text, keys.key_count, false, &values, node->origin, filler->list)) {
        if (strcmp(node->text, "*") == 0 && keys.keys[0].parsed->id == F_PATH &&
            filler->templates->count > 0)
            list_arguments(filler->templates, &values);
        for (size_t i = 0; i < values.count; i++) {
            enum field_id id = keys.keys[i % keys.key_count].parsed->id;

            if (!field_takes_templates(id))
                continue;
            if (id == F_PATH && values.count > 1 && strcmp(values.parts[i], "*") == 0)
                refuse_star(filler, node);

            char *path = filled(filler, id, values.parts[i], node->origin);
            if (path) {
                free(values.parts[i]);
                values.parts[i] = path;
            }
        }
        if (!filler->only_notes)
            node->text = document_keep(filler->document, list_join(&values));
    }
    list_free(&values);
    vary_free(&keys);
}

static void fill_all(struct filler *filler)
{
    const struct node *root = filler->document->root;
    struct value_text name = { "target" };

    filler->file_name = name.text;
    FOR_EACH_NODE (span, root, F_SPAN) {
        FOR_EACH_NODE (target, span, F_TARGET) {
            const char *stated = target->member ? target->group : node_stated_name(target);

            snprintf(name.text, sizeof name.text, "%s", stated ? stated : "target");
            fill_text(filler, F_PATH, node_find(target, F_PATH));
            FOR_EACH_NODE (set, target, F_FILE_SET) {
                fill_text(filler, F_FILES_IN, node_find(set, F_FILES_IN));
                fill_text(filler, F_FILES_FROM, node_find(set, F_FILES_FROM));
            }
        }
        FOR_EACH_NODE (vary, span, F_VARY)
            fill_vary(filler, vary);
    }
    /* Until they are chosen, the variants include those that will not run. */
    FOR_EACH_NODE (variant, filler->only_notes ? NULL : root, F_VARIANT) {
        FOR_EACH_NODE (set, variant, F_SET) {
            enum field_id id = variant_set_field(set);

            if (id == F_PATH && strcmp(set->text, "*") == 0)
                refuse_star(filler, set);
            if (field_takes_templates(id))
                fill_text(filler, id, set);
        }
    }
    filler->file_name = NULL;
}

void templates_note_uses(struct templates *templates, struct document *document)
{
    struct diagnostics reported_later = { 0 };

    fill_all(&(struct filler){ templates, document, true, NULL, &reported_later });
    diagnostics_free(&reported_later);
}

/* A device has many nodes. What does not exist yet has no identity but its name. */
static bool are_same_file(const struct stat *a, const struct stat *b)
{
    if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return a->st_mode && b->st_mode && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void templates_refuse_twins(const struct templates *templates, struct diagnostics *list)
{
    struct stat *files = memory_zeroed(templates->count, sizeof *files);

    for (size_t i = 0; i < templates->count && !list->overflowed; i++) {
        if (stat(templates->arguments[i], &files[i]) != 0)
            files[i].st_mode = 0;
        for (size_t j = 0; j < i; j++) {
            if (are_same_file(&files[i], &files[j]) ||
                strcmp(templates->arguments[i], templates->arguments[j]) == 0) {
                diagnose_error(list, (struct origin){ 0 },
                               "%s and %s are the same file or device, which the Path * would "
                               "count as two",
                               templates->arguments[j], templates->arguments[i]);
                break;
            }
        }
    }
    free(files);
}

void templates_fill(struct templates *templates, struct document *document, bool all_needed,
                    struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    fill_all(&(struct filler){ templates, document, false, NULL, list });
    all_needed = all_needed && list->error_count == errors_before;
    for (size_t i = 0; all_needed && i < templates->count; i++)
        if (!templates->used[i])
            diagnose_error(list, (struct origin){ 0 },
                           "the target %s is not used: the profile has no template *%zu as a Path "
                           "(--set Path=FILE replaces the paths that it has)",
                           templates->arguments[i], i + 1);
}
