/* pread and pwrite, inline, for the loop of a thread that does nothing else. */
#pragma once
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
