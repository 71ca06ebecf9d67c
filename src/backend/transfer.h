/* pread and pwrite, inline, for the loop of a thread that does nothing else. */
#pragma once
#include <sys/uio.h>

#include "backend/backend.h"
#include "backend/system_call.h"

/* Returns the bytes moved, or a negated errno. */
static inline __attribute__((always_inline)) int32_t transfer(const struct io_request *request)
{
    long number = request->op == OP_READ ? SYS_pread64 : SYS_pwrite64;
    long result;

    do
        result = system_call(number, request->file->fd, (long)request->buffer, request->bytes,
                             (long)request->offset);
    while (result == -EINTR);
    return (int32_t)result;
}

/* The same for a read that may not wait for the storage. It gives what the page cache holds, which
 * may be too little, and may start to fetch the rest. Not every file system takes it. */
static inline __attribute__((always_inline)) int32_t
transfer_if_cached(const struct io_request *request)
{
    const struct iovec data = { request->buffer, request->bytes };

    return (int32_t)system_call_of_six(SYS_preadv2, request->file->fd, (long)&data, 1,
                                       (long)request->offset, 0, RWF_NOWAIT);
}
