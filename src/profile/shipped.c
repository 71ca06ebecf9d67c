#include "profile/shipped.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/portable.h"
#include "profile/suggest.h"
#include "xml/embedded.h"
#include "xml/resources.h"

#define BUILT_IN_FOLDER "profiles/"

/* Under the same prefix as the running binary, or else in its source tree; or NULL. */
static char *installed_folder(void)
{
    static const char *const places[] = { "../share/diskspd/profiles", "../profiles",
                                          "../../profiles" };
    char *binary = is_portable() ? NULL : realpath("/proc/self/exe", NULL);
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

char *shipped_built_in(const char *name)
{
    char *url = text_format(XML_RESOURCE_URL BUILT_IN_FOLDER "%s.xml", name);

    if (xml_resource_at(url))
        return url;
    free(url);
    return NULL;
}

char *shipped_find(const char *name)
{
    char *folder = strchr(name, '/') ? NULL : installed_folder();
    char *path = folder ? text_format("%s/%s.xml", folder, name) : NULL;

    free(folder);
    if (path && access(path, F_OK) == 0)
        return path;
    free(path);
    return shipped_built_in(name);
}

static char *without_extension(const char *file)
{
    size_t length = strlen(file);
    bool has_it = length > 4 && strcmp(file + length - 4, ".xml") == 0;

    return text_format("%.*s", (int)(has_it ? length - 4 : length), file);
}

static void add_file(struct names *names, const char *file)
{
    char *name = without_extension(file);

    if (strcmp(name, file) != 0 && !names_have(names, name))
        names_add(names, name);
    free(name);
}

struct names shipped_names(void)
{
    char *folder = installed_folder();
    DIR *listing = folder ? opendir(folder) : NULL;
    struct names names = { 0 };

    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (text_starts_with(file->name, BUILT_IN_FOLDER))
            add_file(&names, file->name + strlen(BUILT_IN_FOLDER));
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        add_file(&names, entry->d_name);
    if (listing)
        closedir(listing);
    free(folder);
    names_sort(&names);
    return names;
}

char *shipped_nearest(const char *typed)
{
    struct names names = shipped_names();
    char *stem = without_extension(typed);
    struct suggestion suggestion = { .typed = stem };

    for (size_t i = 0; i < names.count; i++)
        suggestion_offer(&suggestion, names.items[i]);

    char *nearest = suggestion.best ? text_copy(suggestion.best) : NULL;

    free(stem);
    names_free(&names);
    return nearest;
}
