#include "base/kernel_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { HEAD_BYTES = 4096, WHOLE_BYTES = 64 << 20 };

/* Declares `path`, to be freed, from the enclosing function's format and arguments. */
#define FORMAT_PATH(path, format)                                                                  \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    char *path = text_vformat(format, args); /* NOLINT(bugprone-macro-parentheses) */              \
    va_end(args)

/* Frees the path. */
static char *read_file(char *path, size_t enough_bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t capacity = 0;
    size_t length = 0;
    char *text = NULL;
    ssize_t got;

    free(path);
    if (fd < 0)
        return NULL;
    do {
        if (length == capacity) {
            capacity = capacity ? 2 * capacity : HEAD_BYTES;
            text = memory_resize(text, capacity + 1, 1);
        }
        got = TEMP_FAILURE_RETRY(read(fd, text + length, capacity - length));
        length += got > 0 ? (size_t)got : 0;
    } while (got > 0 && length < enough_bytes);
    close(fd);
    text[length] = '\0';
    if (got >= 0)
        return text;
    free(text);
    return NULL;
}

static char *copy_line(const char *line)
{
    if (!line)
        return NULL;
    line += strspn(line, " \t");

    size_t length = strcspn(line, "\n");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    return length ? text_format("%.*s", (int)length, line) : NULL;
}

char *kernel_text(const char *format, ...)
{
    FORMAT_PATH(path, format);
    return read_file(path, WHOLE_BYTES);
}

char *kernel_head(const char *format, ...)
{
    FORMAT_PATH(path, format);
    return read_file(path, HEAD_BYTES);
}

char *kernel_line(const char *format, ...)
{
    FORMAT_PATH(path, format);
    char *text = read_file(path, HEAD_BYTES);
    char *line = copy_line(text);

    free(text);
    return line;
}

int64_t kernel_number(const char *format, ...)
{
    FORMAT_PATH(path, format);
    char *text = read_file(path, HEAD_BYTES);
    uint64_t value = 0;
    bool found = kernel_numbers(text, &value, 1) == 1 && value <= INT64_MAX;

    free(text);
    return found ? (int64_t)value : -1;
}

bool kernel_exists(const char *format, ...)
{
    FORMAT_PATH(path, format);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

char *kernel_resolve(const char *format, ...)
{
    FORMAT_PATH(path, format);
    char *resolved = realpath(path, NULL);

    free(path);
    return resolved;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

char **kernel_list(const char *format, ...)
{
    FORMAT_PATH(path, format);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, versionsort);
    char **names = memory_zeroed(count > 0 ? (size_t)count + 1 : 1, sizeof *names);

    for (int i = 0; i < count; i++) {
        names[i] = text_copy(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(path);
    return names;
}

void kernel_list_free(char **names)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}

const char *kernel_next_line(const char *line)
{
    const char *end = strchr(line, '\n');

    return end && end[1] ? end + 1 : NULL;
}

const char *kernel_field(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = text; line; line = kernel_next_line(line)) {
        line += strspn(line, " \t");
        if (strncmp(line, key, length) != 0)
            continue;

        size_t gap = strspn(line + length, " \t:=");
        if (gap > 0)
            return line + length + gap;
    }
    return NULL;
}

bool kernel_field_number(const char *text, const char *key, uint64_t *value)
{
    return kernel_numbers(kernel_field(text, key), value, 1) == 1;
}

char *kernel_field_copy(const char *text, const char *key)
{
    return copy_line(kernel_field(text, key));
}

size_t kernel_numbers(const char *line, uint64_t *values, size_t count)
{
    size_t found = 0;

    while (line && found < count) {
        char *end = NULL;

        line += strspn(line, " \t");
        if (!isdigit((unsigned char)*line))
            break;
        values[found++] = strtoull(line, &end, 10);
        line = end;
    }
    return found;
}
