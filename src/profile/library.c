#include "profile/library.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/wrap.h"
#include "profile/read.h"
#include "profile/shipped.h"

enum { NAME_COLUMNS = 22 };

void library_list(FILE *out)
{
    struct names names = shipped_names();

    for (size_t i = 0; i < names.count; i++) {
        char *path = shipped_find(names.items[i]);
        struct profile *profile = path ? profile_read_stored(path, NULL) : NULL;
        const char *description = profile ? profile->description : "(not a valid profile)";
        char *line =
            text_format("%-*s %s", NAME_COLUMNS, names.items[i], description ? description : "");
        char *lines = wrap_text(line, NAME_COLUMNS + 1);

        fprintf(out, "%s\n", lines);
        free(lines);
        free(line);
        profile_free(profile);
        free(path);
    }
    names_free(&names);
}
