#include "profile/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "profile/document_xml.h"
#include "profile/merge.h"

enum { DEEPEST_BASE = 8 };

char *files_shipped_folder(void)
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

/* The file at `path` wins over the shipped profile of that name. To be freed. */
static char *resolve(const char *path, const char *name)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    char *folder = !is_file && !strchr(name, '/') ? files_shipped_folder() : NULL;
    char *shipped = folder ? text_format("%s/%s.xml", folder, name) : NULL;

    free(folder);
    if (shipped && access(shipped, F_OK) == 0)
        return shipped;
    free(shipped);
    return text_copy(path);
}

static bool is_unknown_name(const char *path)
{
    struct stat status;

    return path && !strchr(path, '/') && stat(path, &status) != 0;
}

bool files_load(const char *name, bool may_be_shipped, char **path, struct xml_source *source,
                struct diagnostics *list)
{
    struct error err;

    *path = strcmp(name, "-") == 0 ? NULL : may_be_shipped ? resolve(name, name) : text_copy(name);
    return xml_source_read_head(*path ? *path : "-", source, &err) ||
           diagnose_error(list, (struct origin){ 0 }, "%s%s", err.text,
                          is_unknown_name(*path)
                              ? "; diskspd --list-profiles names the shipped profiles"
                              : "");
}

/* The files from the profile down to the base that is being read. */
struct chain {
    struct profile *profile;
    struct stat files[1 + DEEPEST_BASE]; /* the first is zeros for standard input */
    struct diagnostics *list;
};

/* `from` is NULL for standard input, which starts from the working directory. */
static char *base_path(const char *from, const char *name)
{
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

/* Anything but a regular file could block, or never end. */
static bool admit_base(struct chain *chain, const char *path, const struct node *extends)
{
    size_t depth = chain->profile->base_paths.count;
    struct stat file;

    if (stat(path, &file) != 0)
        return diagnose_error(chain->list, extends->origin, "cannot read the base %s: %s%s", path,
                              strerror(errno),
                              strchr(extends->text, '\\') ? "; a path here takes /, not \\"
                              : strpbrk(extends->text, "/.")
                                  ? "; Extends takes a path from the directory of its own file"
                                  : "; diskspd --list-profiles names the shipped profiles");
    if (!S_ISREG(file.st_mode) || file.st_size == 0)
        return diagnose_error(chain->list, extends->origin, "the base %s is not a profile", path);
    for (size_t i = 0; i < depth; i++)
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

static bool read_base(struct document *base, const char *path, const struct node *extends,
                      struct diagnostics *list)
{
    struct xml_source source;
    struct error err;

    if (access(path, R_OK) != 0)
        return diagnose_error(list, extends->origin, "cannot read the base %s: %s", path,
                              strerror(errno));

    bool loaded = xml_source_read_head(path, &source, &err);
    bool read = loaded && is_profile(&source)
                    ? document_read(base, &source, false, list)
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

    bool read = admit_base(chain, path, extends) && read_base(base, path, extends, chain->list) &&
                extend(chain, base, path);

    if (read) {
        node_remove(document->root, F_EXTENDS);
        merge_into_base(document, base, chain->list);
    }
    document_free(base);
    return read;
}

static bool read_own(struct profile *profile, const struct profile_request *request,
                     struct diagnostics *list)
{
    bool stored = request->purpose == PURPOSE_STORED;
    struct xml_source source;
    struct error err;

    if (request->source) {
        profile->source_path = strcmp(request->path, "-") == 0 ? NULL : text_copy(request->path);
        return document_read(profile->document, request->source, stored, list);
    }
    if (request->text &&
        !xml_source_from_bytes(request->path ? request->path : "profile", request->text,
                               strlen(request->text), &source, &err))
        return diagnose_error(list, (struct origin){ 0 }, "%s", err.text);
    if (!request->text && !files_load(request->path, !stored, &profile->source_path, &source, list))
        return false;

    bool read = document_read(profile->document, &source, stored, list);

    xml_source_free(&source);
    return read;
}

bool files_read(struct profile *profile, const struct profile_request *request,
                struct diagnostics *list)
{
    struct chain chain = { .profile = profile, .list = list };

    if (!read_own(profile, request, list))
        return false;

    const struct node *extends = node_find(profile->document->root, F_EXTENDS);
    if (extends && (profile->document->from_result || request->text))
        return diagnose_error(list, extends->origin,
                              "the profile in a result is whole, so it cannot have Extends");
    if (profile->source_path && stat(profile->source_path, chain.files) != 0)
        chain.files[0] = (struct stat){ 0 };
    return extend(&chain, profile->document, profile->source_path);
}
