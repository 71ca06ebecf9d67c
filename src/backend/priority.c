#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/backend.h"

/* From the kernel's interface; <linux/ioprio.h> is missing on older systems. */
enum { WHO_THREAD = 1, CLASS_SHIFT = 13, CLASS_BEST_EFFORT = 2, CLASS_IDLE = 3, LOWEST_LEVEL = 7 };

uint16_t backend_priority(uint32_t level)
{
    if (level == 1)
        return CLASS_IDLE << CLASS_SHIFT;
    return level == 2 ? CLASS_BEST_EFFORT << CLASS_SHIFT | LOWEST_LEVEL : 0;
}

int backend_use_priority(uint16_t priority)
{
    static _Thread_local uint16_t current;
    static _Thread_local long inherited;

    if (priority == current)
        return 0;
    if (current == 0)
        inherited = syscall(SYS_ioprio_get, WHO_THREAD, 0);
    if (syscall(SYS_ioprio_set, WHO_THREAD, 0, priority ? priority : inherited) != 0)
        return -errno;
    current = priority;
    return 0;
}
