#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/model_server.h"

#define LOG_FILE_BYTES (sizeof(struct log_file) + LOG_FILE_CAPACITY * sizeof(struct model_request))

const char *const model_op_names[MODEL_OP_COUNT] = {
    "read",  "write",    "flush",  "trim",   "create", "open",  "close", "copy",     "stat",
    "touch", "truncate", "rename", "delete", "list",   "mkdir", "rmdir", "flushdir", "lookup",
};

static struct log_file *map_and_close(int fd, int protection)
{
    void *mapping = mmap(NULL, LOG_FILE_BYTES, protection, MAP_SHARED, fd, 0);

    close(fd);
    if (mapping == MAP_FAILED)
        return NULL;
    /* Reading ahead in the sparse file would hold the server up for milliseconds. */
    madvise(mapping, LOG_FILE_BYTES, MADV_RANDOM);
    return mapping;
}

struct log_file *log_file_create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return NULL;
    if (ftruncate(fd, LOG_FILE_BYTES) != 0) {
        close(fd);
        return NULL;
    }
    return map_and_close(fd, PROT_READ | PROT_WRITE);
}

const struct log_file *log_file_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? NULL : map_and_close(fd, PROT_READ);
}

struct model_request *log_file_add(struct log_file *log_file, struct model_request request)
{
    uint64_t index = log_file->count;

    if (index == LOG_FILE_CAPACITY)
        return NULL;
    log_file->requests[index] = request;
    log_file->count = index + 1;
    return &log_file->requests[index];
}
