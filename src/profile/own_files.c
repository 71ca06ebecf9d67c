#include "profile/own_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"

#define BELOW "/./"

/* The parts of a path that lead somewhere, each after a slash. To be freed. */
static char *tidied(const char *path)
{
    char *parts = text_copy(path), *tidy = text_copy("");

    for (char *rest = parts; rest;) {
        const char *part = strsep(&rest, "/");

        if (*part && strcmp(part, ".") != 0)
            text_append(&tidy, "/%s", part);
    }
    free(parts);
    return tidy;
}

char *own_files_root(const char *path)
{
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    /* A working directory that has no name any more is still known to the kernel. */
    char *whole = text_format("%s/%s", *path == '/' ? "" : here ? here : "/proc/self/cwd", path);
    char *root = tidied(whole);

    if (!*root)
        text_append(&root, "/");
    free(here);
    free(whole);
    return root;
}

char *own_files_as_typed(enum field_id id, const char *value)
{
    return id == F_FILES_FROM && *value && *value != '*' ? own_files_root(value) : text_copy(value);
}

char *own_files_below(const char *argument, const char *rest)
{
    char *path = own_files_root(argument), *below = tidied(rest);

    if (*below)
        text_append(&path, "/.%s", below);
    free(below);
    return path;
}

void own_files_locate(const char *from, const char *target_path, struct set_spec *set)
{
    const char *mark = strstr(from, BELOW);
    size_t root_bytes = *from == '*'   ? strcspn(from, "/")
                        : *from != '/' ? 0
                        : mark         ? (size_t)(mark - from) + (mark == from)
                                       : strlen(from);
    char *below = tidied(from + root_bytes);

    set->from_root =
        root_bytes > 0 ? text_format("%.*s", (int)root_bytes, from) : text_copy(target_path);
    set->from_below = text_copy(below + (*below == '/'));
    set->from_path =
        text_format("%s%s", set->from_root,
                    set->from_root[strlen(set->from_root) - 1] == '/' ? set->from_below : below);
    free(below);
}

bool own_files_are_allowed(const struct set_spec *set, const char *target_path,
                           const struct names *given)
{
    char *below = text_format("/%s/", set->from_below);
    char *root = own_files_root(set->from_root), *target = own_files_root(target_path);
    bool allowed = !strstr(below, "/../") &&
                   (*set->from_root == '*' || strcmp(root, target) == 0 || names_have(given, root));

    free(below);
    free(root);
    free(target);
    return allowed;
}
