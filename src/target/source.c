#include "target/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/noise.h"

static bool read_start(const char *path, char *buffer, size_t most, size_t *filled,
                       struct error *err)
{
    /* Without NONBLOCK, opening a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : 1;

    while (got > 0 && *filled < most) {
        got = read(fd, buffer + *filled, most - *filled);
        *filled += got > 0 ? (size_t)got : 0;
    }
    if (got < 0)
        error_note_system(err, errno, "cannot read the write source file %s", path);
    if (fd >= 0)
        close(fd);
    return got >= 0;
}

bool source_fill(char *buffer, size_t bytes, const char *path, struct error *err)
{
    size_t filled = 0;

    if (!path) {
        struct noise noise;

        noise_seed(&noise, 0);
        noise_fill(&noise, buffer, bytes);
        return true;
    }
    if (!read_start(path, buffer, bytes, &filled, err))
        return false;
    if (filled == 0)
        return error_set(err, "the write source file %s is empty", path);
    for (; filled < bytes; filled *= 2)
        memcpy(buffer + filled, buffer, min_u64(filled, bytes - filled));
    return true;
}

void source_repeat(char *buffer, size_t bytes, const char *hex)
{
    size_t count = strlen(hex) / 2;

    for (size_t i = 0; i < min_u64(count, bytes); i++)
        buffer[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
    for (size_t i = count; i < bytes; i++)
        buffer[i] = buffer[i - count];
}
