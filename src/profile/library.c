#include "profile/library.h"

#include <stdlib.h>
#include <string.h>

#include "profile/names.h"
#include "profile/read.h"
#include "profile/shipped.h"

enum { NAME_COLUMNS = 22, TEXT_COLUMNS = 80 - NAME_COLUMNS - 1 };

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

void library_list(FILE *out)
{
    struct names names = shipped_names();

    for (size_t i = 0; i < names.count; i++) {
        char *path = shipped_find(names.items[i]);
        struct profile *profile = path ? profile_read_stored(path, NULL) : NULL;
        const char *description = profile ? profile->description : "(not a valid profile)";

        fprintf(out, "%-*s ", NAME_COLUMNS, names.items[i]);
        print_wrapped(out, description ? description : "");
        profile_free(profile);
        free(path);
    }
    names_free(&names);
}
