#include "target/mark.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/memory.h"

/* The value is "SIZE SECONDS.NANOSECONDS", then perhaps a line "SOURCE_BYTES SOURCE_PATH". Any
 * other value, such as the "1" of release 1.0.0, is a mark that is not current. */
static const char mark_name[] = "user.diskspd";

static char *state_of(int fd)
{
    struct stat facts;

    if (fstat(fd, &facts) != 0)
        return text_copy("unknown");
    return text_format("%jd %jd.%09ld", (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
                       facts.st_mtim.tv_nsec);
}

struct mark mark_read(int fd)
{
    char value[PATH_MAX + 128] = "";
    /* Some FUSE servers say yes to any name, so the value must be there too. */
    struct mark mark = { .present = fgetxattr(fd, mark_name, value, sizeof value - 1) > 0 };
    char *source = strchr(value, '\n');

    if (!mark.present)
        return mark;
    if (source) {
        *source = '\0';
        mark.source_bytes = strtoull(source + 1, &source, 10);
        snprintf(mark.source_path, sizeof mark.source_path, "%s", source + (*source == ' '));
    }

    char *state = state_of(fd);
    /* Where times are whole seconds, another program can write within the same one. */
    mark.current = strcmp(value, state) == 0 && !strstr(state, ".000000000");
    free(state);
    return mark;
}

static void store(int fd, const char *source_path, uint64_t source_bytes)
{
    char *value = state_of(fd);
    size_t state_bytes = strlen(value);

    if (source_bytes > 0)
        text_append(&value, "\n%" PRIu64 " %s", source_bytes, source_path);
    /* A long path may not fit. */
    if (fsetxattr(fd, mark_name, value, strlen(value), 0) != 0 && source_bytes > 0)
        (void)fsetxattr(fd, mark_name, value, state_bytes, 0);
    free(value);
}

void mark_create(int fd)
{
    store(fd, NULL, 0);
}

void mark_renew(int fd, const char *source_path, uint64_t source_bytes)
{
    struct mark mark = mark_read(fd);

    if (mark.present && source_path)
        store(fd, source_path, source_bytes);
    else if (mark.present && !mark.current)
        store(fd, mark.source_path, mark.source_bytes);
}
