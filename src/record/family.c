#include "record/family.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"

bool family_is_visible(struct error *err)
{
    return kernel_number("/proc/self/stat") == getpid() ||
           error_set(err, "/proc does not show the processes of this PID namespace. Mount one "
                          "that does");
}

int family_status(pid_t pid, const char *key)
{
    char *status = kernel_text("/proc/%d/status", pid);
    const char *state = kernel_field(status, "State:");
    uint64_t value, threads;
    bool found = state && kernel_field_number(status, key, &value) &&
                 kernel_field_number(status, "Threads:", &threads) &&
                 (threads > 1 || state[strspn(state, " \t")] != 'Z');

    free(status);
    return found ? (int)value : -1;
}

static bool is_listed(const pid_t *pids, size_t count, pid_t pid)
{
    for (size_t i = 0; i < count; i++)
        if (pids[i] == pid)
            return true;
    return false;
}

bool family_add_children(pid_t **pids, size_t *count)
{
    char **names = kernel_list("/proc");
    size_t known = *count;

    for (char **name = names; *name; name++) {
        pid_t pid = (pid_t)strtol(*name, NULL, 10);

        if (pid > 0 && pid != getpid() && !is_listed(*pids, known, pid) &&
            is_listed(*pids, known, family_status(pid, "PPid:")))
            *ARRAY_APPEND(*pids, *count) = pid;
    }
    kernel_list_free(names);
    return *count > known;
}

int family_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}
