#include "store/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"

enum { CHUNK_BYTES = 64 * 1024 };

static bool write_at(int fd, const char *text, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(fd, text + done, bytes - done, (off_t)(offset + done));

        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

/* Reads at least one byte of the range, or returns 0 with errno set. */
static size_t read_chunk(int fd, char chunk[CHUNK_BYTES], uint64_t from, uint64_t to)
{
    ssize_t got =
        TEMP_FAILURE_RETRY(pread(fd, chunk, min_u64(CHUNK_BYTES, to - from), (off_t)from));

    if (got == 0)
        errno = ENODATA;
    return got < 0 ? 0 : (size_t)got;
}

static bool copy_range(int source, int destination, uint64_t from, uint64_t to)
{
    char chunk[CHUNK_BYTES];

    while (from < to) {
        size_t got = read_chunk(source, chunk, from, to);

        if (got == 0 || !write_at(destination, chunk, got, from))
            return false;
        from += got;
    }
    return true;
}

static bool move_to_memory(struct spool *spool, struct error *err)
{
    int fd = memfd_create("diskspd-result", MFD_CLOEXEC);

    if (fd < 0)
        return error_system(err, errno, "cannot hold the result");
    if (!copy_range(spool->fd, fd, 0, spool->bytes)) {
        error_note_system(err, errno, "cannot hold the result");
        close(fd);
        return false;
    }
    spool_close(spool);
    spool->fd = fd;
    spool->in_memory = true;
    return true;
}

bool spool_open(struct spool *spool, struct error *err)
{
    const char *folder = getenv("TMPDIR");

    *spool = (struct spool){ .fd = open(folder && *folder ? folder : "/tmp",
                                        O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) };
    return spool->fd >= 0 || move_to_memory(spool, err);
}

void spool_close(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

bool spool_append(struct spool *spool, const void *text, size_t bytes, struct error *err)
{
    while (!write_at(spool->fd, text, bytes, spool->bytes)) {
        if (spool->in_memory)
            return error_system(err, errno, "cannot hold the result");
        if (!move_to_memory(spool, err))
            return false;
    }
    spool->bytes += bytes;
    return true;
}

static ssize_t write_stream(void *context, const char *text, size_t bytes)
{
    struct error err;

    return spool_append(context, text, bytes, &err) ? (ssize_t)bytes : 0;
}

FILE *spool_stream(struct spool *spool)
{
    FILE *stream = fopencookie(spool, "w", (cookie_io_functions_t){ .write = write_stream });

    if (!stream)
        memory_exhausted();
    return stream;
}

bool spool_close_stream(FILE *stream, struct error *err)
{
    bool failed = ferror(stream);

    return (fclose(stream) == 0 && !failed) || error_system(err, errno, "cannot hold the result");
}

bool spool_make_room(struct spool *spool, int fd)
{
    struct stat own;
    struct stat other;
    struct error ignored;

    return !spool->in_memory && fstat(spool->fd, &own) == 0 && fstat(fd, &other) == 0 &&
           own.st_dev == other.st_dev && move_to_memory(spool, &ignored);
}

bool spool_append_file(struct spool *spool, const char *path, uint64_t bytes, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[CHUNK_BYTES];
    bool copied = true;

    if (fd < 0)
        return error_system(err, errno, "cannot read %s", path);
    for (uint64_t done = 0; copied && done < bytes;) {
        size_t got = read_chunk(fd, chunk, done, bytes);

        copied = got ? spool_append(spool, chunk, got, err)
                     : error_system(err, errno, "cannot read %s", path);
        done += got;
    }
    close(fd);
    return copied;
}

bool spool_print(const struct spool *spool, uint64_t from, uint64_t to, FILE *out)
{
    char chunk[CHUNK_BYTES];

    while (from < to) {
        size_t got = read_chunk(spool->fd, chunk, from, to);

        if (got == 0 || fwrite(chunk, 1, got, out) != got)
            return false;
        from += got;
    }
    return fflush(out) == 0;
}

bool spool_mirror(const struct spool *spool, int fd, uint64_t from, const char *tail)
{
    return ftruncate(fd, (off_t)from) == 0 && copy_range(spool->fd, fd, from, spool->bytes) &&
           write_at(fd, tail, strlen(tail), spool->bytes) && lseek(fd, 0, SEEK_END) >= 0;
}
