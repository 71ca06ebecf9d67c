/* Releases what a test left behind. Runs in the runner, which outlives every test. */
#include <dirent.h>
#include <ftw.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/runner.h"
#include "support/test.h"

void sweep_prepare(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (unshare(CLONE_NEWNS) == 0)
        mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL);
}

static pid_t parent_of(pid_t pid)
{
    char path[64], line[512];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");

    if (!file)
        return 0;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;

    fclose(file);
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static void kill_children(void)
{
    DIR *processes = opendir("/proc");

    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        if (pid > 0 && parent_of(pid) == getpid())
            kill(pid, SIGKILL);
    }
    closedir(processes);
}

/* Each round orphans the next generation, which then falls to this process. */
static void end_descendants(void)
{
    uint64_t deadline_ns = clock_now_ns() + 10 * NS_PER_S;

    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_now_ns() < deadline_ns;) {
        if (ended == 0) {
            kill_children();
            sleep_ms(2);
        }
    }
}

/* The newest mount under the folder, or NULL. */
static char *last_mount_under(const char *folder)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    size_t length = strlen(folder);
    char *found = NULL;

    if (!table)
        return NULL;
    for (const struct mntent *entry; (entry = getmntent(table));) {
        if (strncmp(entry->mnt_dir, folder, length) == 0 && entry->mnt_dir[length] == '/') {
            free(found);
            found = text_copy(entry->mnt_dir);
        }
    }
    endmntent(table);
    return found;
}

static bool unmount(const char *path)
{
    int status = 0;

    if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        return true;
    pid_t pid = fork();

    if (pid == 0) {
        execlp("fusermount3", "fusermount3", "-uz", path, NULL);
        _exit(EXIT_FAILURE);
    }
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

void sweep_release(const char *folder)
{
    end_descendants();
    for (bool more = true; more;) {
        char *path = last_mount_under(folder);

        more = path && unmount(path);
        free(path);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    if (remove(path) != 0)
        perror(path);
    return 0;
}

void sweep_remove(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
