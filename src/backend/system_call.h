/* A system call, inline, for the loops of threads that do nothing else. */
#pragma once
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the result, or a negated errno. The C library's wrappers would add two atomic operations
 * for thread cancellation. And where the kernel clears the return predictor, every function that
 * was entered before a system call costs a misprediction after it. */
static inline __attribute__((always_inline)) long system_call_of_six(long number, long first,
                                                                     long second, long third,
                                                                     long fourth, long fifth,
                                                                     long sixth)
{
    long result;

#ifdef __x86_64__
    /* Not register variables: any call that the compiler adds would overwrite them. */
    __asm__ volatile("mov %5, %%r10\n\tmov %6, %%r8\n\tmov %7, %%r9\n\tsyscall"
                     : "=a"(result)
                     : "0"(number), "D"(first), "S"(second), "d"(third), "r"(fourth), "ri"(fifth),
                       "ri"(sixth)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
#else
    result = syscall(number, first, second, third, fourth, fifth, sixth);
    result = result < 0 ? -errno : result;
#endif
    return result;
}

static inline __attribute__((always_inline)) long system_call(long number, long first, long second,
                                                              long third, long fourth)
{
    return system_call_of_six(number, first, second, third, fourth, 0, 0);
}
