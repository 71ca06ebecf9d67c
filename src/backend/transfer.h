/* pread and pwrite, inline, for the loop of a thread that does nothing else. */
#pragma once
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/backend.h"

/* Returns the bytes moved, or a negated errno. The C library's wrappers would add two atomic
 * operations for thread cancellation. And where the kernel clears the return predictor, every
 * function that was entered before a system call costs a misprediction after it. */
static inline __attribute__((always_inline)) int32_t transfer(const struct io_request *request)
{
    long number = request->op == OP_READ ? SYS_pread64 : SYS_pwrite64;
    long fd = request->file->fd;
    size_t bytes = request->bytes;
    long result;

    for (;;) {
#ifdef __x86_64__
        /* Not a register variable for r10: any call that the compiler adds would overwrite it. */
        __asm__ volatile("mov %5, %%r10\n\tsyscall"
                         : "=a"(result)
                         : "0"(number), "D"(fd), "S"(request->buffer), "d"(bytes),
                           "r"(request->offset)
                         : "rcx", "r10", "r11", "memory");
#else
        result = syscall(number, fd, request->buffer, bytes, request->offset);
        result = result < 0 ? -errno : result;
#endif
        if (result != -EINTR)
            return (int32_t)result;
    }
}
