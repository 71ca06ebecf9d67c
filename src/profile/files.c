#include "profile/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "profile/document_xml.h"
#include "profile/merge.h"
#include "profile/shipped.h"
#include "xml/resources.h"

enum { DEEPEST_BASE = 8 };

/* The file at `path` wins over the shipped profile of that name. To be freed. */
static char *resolve(const char *path, const char *name)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    char *shipped = is_file ? NULL : shipped_find(name);

    return shipped ? shipped : text_copy(path);
}

static bool read_source(const char *path, struct xml_source *source, struct error *err)
{
    const char *text = xml_resource_at(path);

    if (!text)
        return xml_source_read_head(path, source, err);

    char *name = text_format("built-in %s", strrchr(path, '/') + 1);
    bool read = xml_source_from_bytes(name, text, strlen(text), source, err);

    free(name);
    return read;
}

/* What to add to the message that there is no file for `name`. To be freed. */
static char *advice_on_name(const char *name)
{
    char *nearest = shipped_nearest(name);
    char *advice = nearest ? text_format("; did you mean %s? ", nearest) : text_copy("; ");

    text_append(&advice, "diskspd --list-profiles names the shipped profiles");
    free(nearest);
    return advice;
}

bool files_load(const char *name, bool may_be_shipped, char **path, struct xml_source *source,
                struct diagnostics *list)
{
    struct stat status;
    struct error err;

    *path = strcmp(name, "-") == 0 ? NULL : may_be_shipped ? resolve(name, name) : text_copy(name);
    if (read_source(*path ? *path : "-", source, &err))
        return true;

    bool is_unknown_name = *path && !strchr(*path, '/') && stat(*path, &status) != 0;
    char *advice = is_unknown_name ? advice_on_name(name) : text_copy("");

    diagnose_error(list, (struct origin){ 0 }, "%s%s", err.text, advice);
    free(advice);
    return false;
}

/* The files from the profile down to the base that is being read. */
struct chain {
    struct profile *profile;
    struct stat files[1 + DEEPEST_BASE]; /* zeros for standard input and what is built in */
    struct diagnostics *list;
    const struct translator *translator;
};

/* `from` is NULL for standard input, which starts from the working directory. */
static char *base_path(const char *from, const char *name)
{
    char *built_in = xml_resource_at(from) ? shipped_built_in(name) : NULL;

    if (built_in)
        return built_in;

    const char *slash = from && *name != '/' ? strrchr(from, '/') : NULL;
    /* A file named "-" must not be taken for standard input. */
    char *beside = slash ? text_format("%.*s/%s", (int)(slash - from), from, name)
                         : text_format("%s%s", strcmp(name, "-") == 0 ? "./" : "", name);
    char *path = resolve(beside, name);

    free(beside);
    return path;
}

static bool refuse_circle(const struct chain *chain, const struct node *extends)
{
    const struct profile *profile = chain->profile;
    char *circle = text_copy(profile->source_path ? profile->source_path : "standard input");

    for (size_t i = 0; i < profile->base_paths.count; i++)
        text_append(&circle, "%s extends %s", i ? ", which" : "", profile->base_paths.items[i]);
    diagnose_error(chain->list, extends->origin, "Extends goes in a circle: %s", circle);
    free(circle);
    return false;
}

static bool refuse_missing(const struct chain *chain, const char *path, const struct node *extends)
{
    const char *cause = strerror(errno);
    const char *name = extends->text;
    char *advice = strchr(name, '\\') ? text_copy("; a path here takes /, not \\")
                   : strpbrk(name, "/.")
                       ? text_copy("; Extends takes a path from the directory of its own file")
                       : advice_on_name(name);

    diagnose_error(chain->list, extends->origin, "cannot read the base %s: %s%s", path, cause,
                   advice);
    free(advice);
    return false;
}

/* Anything but a regular file could block, or never end. */
static bool admit_base(struct chain *chain, const char *path, const struct node *extends)
{
    size_t depth = chain->profile->base_paths.count;
    bool on_disk = !xml_resource_at(path);
    struct stat file = { 0 };

    if (on_disk && stat(path, &file) != 0)
        return refuse_missing(chain, path, extends);
    if (on_disk && (!S_ISREG(file.st_mode) || file.st_size == 0))
        return diagnose_error(chain->list, extends->origin, "the base %s is not a profile", path);
    for (size_t i = 0; on_disk && i < depth; i++)
        if (chain->files[i].st_dev == file.st_dev && chain->files[i].st_ino == file.st_ino)
            return refuse_circle(chain, extends);
    if (depth > DEEPEST_BASE)
        return diagnose_error(chain->list, extends->origin,
                              "Extends goes deeper than the limit of %d bases", DEEPEST_BASE);
    chain->files[depth] = file;
    return true;
}

/* A profile may come from anyone, and name any file. So a trial reading, whose messages nobody
 * sees, first shows that the file is a profile and may be quoted. */
static bool is_profile(const struct xml_source *source)
{
    struct document *trial = document_new();
    struct diagnostics unseen = { 0 };

    document_read(trial, source, true, &unseen);

    bool is = trial->root->origin.line > 0 && !trial->from_result;
    diagnostics_free(&unseen);
    document_free(trial);
    return is;
}

static bool is_foreign(const struct chain *chain, const struct xml_source *source)
{
    return chain->translator->takes && chain->translator->takes(source);
}

static bool read_document(const struct chain *chain, struct document *document,
                          const struct xml_source *source, bool stored)
{
    const struct translator *translator = chain->translator;

    if (stored || !is_foreign(chain, source))
        return document_read(document, source, stored, chain->list);
    return translator->translate(translator->context, source, document, &chain->profile->base_paths,
                                 chain->list);
}

static bool may_be_base(const struct chain *chain, const struct xml_source *source)
{
    const char *suffix = strrchr(source->name, '.');

    return is_foreign(chain, source) ? suffix && strcmp(suffix, chain->translator->suffix) == 0
                                     : is_profile(source);
}

static bool read_base(const struct chain *chain, struct document *base, const char *path,
                      const struct node *extends)
{
    struct diagnostics *list = chain->list;
    struct xml_source source;
    struct error err;

    if (!xml_resource_at(path) && access(path, R_OK) != 0)
        return diagnose_error(list, extends->origin, "cannot read the base %s: %s", path,
                              strerror(errno));

    bool loaded = read_source(path, &source, &err);
    bool read = loaded && may_be_base(chain, &source)
                    ? read_document(chain, base, &source, false)
                    : diagnose_error(list, extends->origin,
                                     "the base %s is not a profile, which is XML that starts with "
                                     "<Profile>",
                                     path);

    if (loaded)
        xml_source_free(&source);
    return read;
}

static bool extend(struct chain *chain, struct document *document, const char *own_path)
{
    struct profile *profile = chain->profile;
    const struct node *extends = node_find(document->root, F_EXTENDS);

    if (!extends)
        return true;
    if (!*extends->text)
        return diagnose_error(chain->list, extends->origin, "Extends needs the path of a profile");

    char *path = base_path(own_path, extends->text);
    struct document *base = document_new();

    *ARRAY_APPEND(profile->base_paths.items, profile->base_paths.count) = path;

    bool read = admit_base(chain, path, extends) && read_base(chain, base, path, extends) &&
                extend(chain, base, path);

    if (read) {
        node_remove(document->root, F_EXTENDS);
        merge_into_base(document, base, chain->list);
    }
    document_free(base);
    return read;
}

static bool read_own(const struct chain *chain, const struct profile_request *request)
{
    struct profile *profile = chain->profile;
    struct diagnostics *list = chain->list;
    bool stored = request->purpose == PURPOSE_STORED;
    struct xml_source source;
    struct error err;

    if (request->source) {
        profile->source_path = strcmp(request->path, "-") == 0 ? NULL : text_copy(request->path);
        return read_document(chain, profile->document, request->source, stored);
    }
    if (request->text &&
        !xml_source_from_bytes(request->path ? request->path : "profile", request->text,
                               strlen(request->text), &source, &err))
        return diagnose_error(list, (struct origin){ 0 }, "%s", err.text);
    if (!request->text && !files_load(request->path, !stored, &profile->source_path, &source, list))
        return false;

    bool read = read_document(chain, profile->document, &source, stored);

    xml_source_free(&source);
    return read;
}

bool files_read(struct profile *profile, const struct profile_request *request,
                struct diagnostics *list)
{
    struct chain chain = { .profile = profile, .list = list, .translator = &request->translator };

    if (!read_own(&chain, request))
        return false;

    const struct node *extends = node_find(profile->document->root, F_EXTENDS);
    if (extends && (profile->document->from_result || request->text))
        return diagnose_error(list, extends->origin,
                              "the profile in a result is whole, so it cannot have Extends");
    if (profile->source_path && stat(profile->source_path, chain.files) != 0)
        chain.files[0] = (struct stat){ 0 };
    return extend(&chain, profile->document, profile->source_path);
}
