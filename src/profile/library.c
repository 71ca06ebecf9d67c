#include "profile/library.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/files.h"
#include "profile/read.h"

enum { NAME_COLUMNS = 22, TEXT_COLUMNS = 76 };

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);

    return length > 4 && strcmp(name + length - 4, ".xml") == 0 ? length - 4 : length;
}

static void print_wrapped(FILE *out, const char *text)
{
    do {
        size_t length = strlen(text);

        if (length > TEXT_COLUMNS) {
            const char *gap = memrchr(text, ' ', TEXT_COLUMNS + 1);

            length = gap ? (size_t)(gap - text) : strcspn(text, " ");
        }
        fprintf(out, "%.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
        fprintf(out, "%*s", *text ? NAME_COLUMNS + 1 : 0, "");
    } while (*text);
}

static int is_profile(const struct dirent *entry)
{
    return stem_length(entry->d_name) < strlen(entry->d_name);
}

bool library_list(FILE *out, struct error *err)
{
    char *folder = files_shipped_folder();
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, is_profile, alphasort) : 0;

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = text_format("%s/%s", folder, name);
        struct profile *profile = profile_read_stored(path, NULL);
        const char *description = profile ? profile->description : "(not a valid profile)";

        fprintf(out, "%-*.*s ", NAME_COLUMNS, (int)stem_length(name), name);
        print_wrapped(out, description ? description : "");
        profile_free(profile);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return count > 0 ||
           error_set(
               err,
               "no profiles are installed in ../share/diskspd/profiles, seen from the program");
}
