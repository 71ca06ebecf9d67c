/* What a file holds that a report is about to replace. In doubt it is the user's. Keeps no
 * state, and leaves a descriptor that it is given open. */
#pragma once
#include <stdbool.h>

/* Ends an XML result whose batch can be resumed. */
#define UNFINISHED_MARK "  <!-- This batch is unfinished. Its command can resume it. -->\n"

enum occupant {
    OCCUPANT_NONE,       /* no regular file, or an empty one */
    OCCUPANT_REPORT,     /* one report of this product, in any format, and nothing else */
    OCCUPANT_UNFINISHED, /* a result whose batch did not reach its end */
    OCCUPANT_FOREIGN,
};

enum occupant occupant_of(const char *path);

/* Whether an XML result holds a run that came to its end, or that was saved as it went on. */
bool occupant_has_finished_run(const char *path);

/* Notes on a file that has just been written, where the file system allows, that it is a report as
 * it stands. It is then known for one whatever its format, and so is anything added to it. */
void occupant_mark(int fd);
