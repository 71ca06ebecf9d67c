#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/model_server.h"

#define JOURNAL_BYTES (sizeof(struct journal) + JOURNAL_CAPACITY * sizeof(struct model_request))

const char *const model_op_names[MODEL_OP_COUNT] = {
    "read",  "write",    "flush",  "trim",   "create", "open",  "close", "copy",     "stat",
    "touch", "truncate", "rename", "delete", "list",   "mkdir", "rmdir", "flushdir", "lookup",
};

static struct journal *map_and_close(int fd, int protection)
{
    void *mapping = mmap(NULL, JOURNAL_BYTES, protection, MAP_SHARED, fd, 0);

    close(fd);
    if (mapping == MAP_FAILED)
        return NULL;
    /* Reading ahead in the sparse file would hold the server up for milliseconds. */
    madvise(mapping, JOURNAL_BYTES, MADV_RANDOM);
    return mapping;
}

struct journal *journal_create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return NULL;
    if (ftruncate(fd, JOURNAL_BYTES) != 0) {
        close(fd);
        return NULL;
    }
    return map_and_close(fd, PROT_READ | PROT_WRITE);
}

const struct journal *journal_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? NULL : map_and_close(fd, PROT_READ);
}

struct model_request *journal_add(struct journal *journal, struct model_request request)
{
    uint64_t index = journal->count;

    if (index == JOURNAL_CAPACITY)
        return NULL;
    journal->requests[index] = request;
    journal->count = index + 1;
    return &journal->requests[index];
}
