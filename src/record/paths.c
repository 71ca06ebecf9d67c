#include "record/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { REMEMBERED = 1 << 14, MOST_LINKS = 40 };

static struct answer {
    uint64_t key, root;
    uint64_t asked_ns;
    char *target; /* NULL if it is no link */
} answers[REMEMBERED];

/* Where the program's root is, in the terms of the paths: "" for "/". Free it. */
static char *root_of(struct paths_view view)
{
    char link[64], root[TRACE_PATH_BYTES] = "";

    snprintf(link, sizeof link, "/proc/%u/root", view.thread);
    if (!view.root || readlink(link, root, sizeof root - 1) <= 1)
        return text_copy("");
    return text_copy(root);
}

static char *read_link(const char *path, struct paths_view view)
{
    char target[TRACE_PATH_BYTES], *root = root_of(view), *result = NULL;

    if (text_starts_with(path, root)) {
        char *reached = view.root ? text_format("/proc/%u/root%s", view.thread, path + strlen(root))
                                  : text_copy(path);
        ssize_t bytes = readlink(reached, target, sizeof target);

        if (bytes > 0)
            result = text_format("%s%.*s", *target == '/' ? root : "", (int)bytes, target);
        free(reached);
    }
    free(root);
    return result;
}

static const char *link_target(const char *path, struct paths_view view, uint64_t now_ns)
{
    /* /proc/self would be the recorder. */
    if (text_starts_with(path, "/proc/"))
        return NULL;

    uint64_t key = trace_key(path);
    struct answer *answer = &answers[key % REMEMBERED];

    if (answer->key != key || answer->root != view.root || now_ns - answer->asked_ns > NS_PER_S) {
        free(answer->target);
        *answer = (struct answer){ key, view.root, now_ns, read_link(path, view) };
    }
    return answer->target;
}

bool paths_resolve(char path[TRACE_PATH_BYTES], const char *name, bool follows_last,
                   struct paths_view view)
{
    uint64_t now_ns = clock_now_ns();
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    char *expanded = NULL;
    unsigned links = 0;
    bool fits = true;

    while (*(name += strspn(name, "/"))) {
        const char *part = name;
        size_t bytes = strcspn(part, "/");

        name += bytes;
        if (bytes == 1 && part[0] == '.')
            continue;
        if (bytes == 2 && part[0] == '.' && part[1] == '.') {
            while (length > 0 && path[--length] != '/')
                ;
            continue;
        }
        if (!(fits = length + 1 + bytes < TRACE_PATH_BYTES))
            break;
        path[length] = '/';
        memcpy(path + length + 1, part, bytes);
        path[length + 1 + bytes] = '\0';

        const char *target =
            (*name || follows_last) && links < MOST_LINKS ? link_target(path, view, now_ns) : NULL;

        if (!target) {
            length += 1 + bytes;
            continue;
        }

        char *rest = text_format("%s%s", target, name);

        free(expanded);
        name = expanded = rest;
        links++;
        if (*target == '/')
            length = 0;
    }
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    free(expanded);
    return fits;
}

static bool is_known_link(const struct trace_file *file)
{
    const struct answer *answer = &answers[file->key % REMEMBERED];

    return answer->key == file->key && answer->target;
}

static void forget(const struct trace_file *file)
{
    answers[file->key % REMEMBERED].key = 0;
}

void paths_note(const struct trace_event *event)
{
    if (event->flags & TRACE_FAILED)
        return;
    if (event->op == TRACE_LINK || event->op == TRACE_RENAME ||
        (event->op == TRACE_DELETE && is_known_link(&event->file)))
        forget(&event->file);
    if (event->op == TRACE_RENAME)
        forget(&event->to);
}
