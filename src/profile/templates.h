/* Puts the targets of the command line in place of *1, *2 and so on, in each Path, In and From, in
 * a Vary of those and in the variants that are compared. */
#pragma once
#include "profile/document.h"

/* Borrows the arguments. With none, the templates stay and only their form is checked. */
struct templates {
    char *const *arguments;
    size_t count;
    bool *used;
};

struct templates templates_open(char *const *arguments, size_t count);
void templates_close(struct templates *templates);

/* Counts as used what the document asks for now, so that the same command line still does when
 * --only or --skip leaves a target out. */
void templates_note_uses(struct templates *templates, struct document *document);

/* For the Path *, which would count a drive that is named twice as two. */
void templates_refuse_twins(const struct templates *templates, struct diagnostics *list);

/* With `all_needed`, refuses an argument that is not used. */
void templates_fill(struct templates *templates, struct document *document, bool all_needed,
                    struct diagnostics *list);
