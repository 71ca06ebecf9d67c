/* An event is a one-byte file in a folder of the user's own, mapped by all who hold it. Each holder
 * keeps a shared lock, which the kernel drops when the holder dies. So whoever gets the exclusive
 * lock knows that the file is left over, and that the event does not exist. */
#include "host/event.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"

struct event {
    int folder_fd;
    int fd;
    char *file_name;
    atomic_uchar *state;
};

enum join_result { JOINED, JOIN_AGAIN, JOIN_MISSING, JOIN_FAILED };

/* No variable of the environment chooses the folder: cron and a login shell must agree on it. */
static int open_folder(struct error *err)
{
    const char *parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    char *path = text_format("%s/diskspd-events-%ju", parent, (uintmax_t)geteuid());
    struct stat status;
    int fd = -1;

    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        error_note_system(err, errno, "cannot use %s for events", path);
    } else if (fstat(fd, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & 077)) {
        error_note(err, STATUS_FAILED,
                   "cannot use %s for events: it is not private to this user; remove it", path);
        close(fd);
        fd = -1;
    }
    free(path);
    return fd;
}

/* Locks of the open file, not of the process: they change type atomically, and one process may
 * hold an event twice. */
static bool lock(int fd, short type, int command)
{
    struct flock whole = { .l_type = type, .l_whence = SEEK_SET };

    return TEMP_FAILURE_RETRY(fcntl(fd, command, &whole)) == 0;
}

static bool is_linked(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

static void remove_unless_held(int folder_fd, const char *file_name, int fd)
{
    if (lock(fd, F_WRLCK, F_OFD_SETLK) && is_linked(fd))
        unlinkat(folder_fd, file_name, 0);
    close(fd);
}

/* Left-over files do no harm, but scripts that make up a name for each run would pile them up. */
static void sweep(int folder_fd)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder_fd, ".", &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        int fd = openat(folder_fd, entries[i]->d_name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

        if (fd >= 0)
            remove_unless_held(folder_fd, entries[i]->d_name, fd);
        free(entries[i]);
    }
    free(entries);
}

static enum join_result join(const struct event *event, bool create)
{
    bool alone = lock(event->fd, F_WRLCK, F_OFD_SETLK);

    if (!alone && !lock(event->fd, F_RDLCK, F_OFD_SETLKW))
        return JOIN_FAILED;
    if (!is_linked(event->fd))
        return JOIN_AGAIN; /* the last holder removed it meanwhile */
    if (!alone)            /* The file is empty if its creator died before writing it. */
        return ftruncate(event->fd, 1) == 0 ? JOINED : JOIN_FAILED;
    if (!create) {
        unlinkat(event->folder_fd, event->file_name, 0);
        return JOIN_MISSING;
    }
    if (pwrite(event->fd, "", 1, 0) != 1 || !lock(event->fd, F_RDLCK, F_OFD_SETLK))
        return JOIN_FAILED;
    return JOINED;
}

static enum join_result open_and_join(struct event *event, bool create)
{
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC | (create ? O_CREAT : 0);

    for (;;) {
        event->fd = openat(event->folder_fd, event->file_name, flags, 0600);
        if (event->fd < 0)
            return errno == ENOENT && !create ? JOIN_MISSING : JOIN_FAILED;

        enum join_result result = join(event, create);
        if (result != JOIN_AGAIN)
            return result;
        close(event->fd);
    }
}

static struct event *hold(const char *name, bool create, struct error *err)
{
    int folder_fd = open_folder(err);

    if (folder_fd < 0)
        return NULL;
    sweep(folder_fd);

    /* A hash, because a name may be of any length and hold slashes. */
    XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    struct event *event = memory_zeroed(1, sizeof *event);

    event->folder_fd = folder_fd;
    event->file_name = text_format("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);

    enum join_result result = open_and_join(event, create);
    void *state = result == JOINED ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0)
                                   : MAP_FAILED;

    if (state != MAP_FAILED) {
        event->state = state;
        return event;
    }
    if (result == JOIN_MISSING)
        error_note(err, STATUS_FAILED,
                   "there is no event named '%s': no process of this user holds it", name);
    else
        error_note_system(err, errno, "cannot open the event '%s'", name);
    event_close(event);
    return NULL;
}

struct event *event_create(const char *name, struct error *err)
{
    return hold(name, true, err);
}

struct event *event_open(const char *name, struct error *err)
{
    return hold(name, false, err);
}

void event_set(struct event *event)
{
    if (event)
        atomic_store(event->state, 1);
}

bool event_is_set(const struct event *event)
{
    return event && atomic_load(event->state);
}

void event_close(struct event *event)
{
    if (!event)
        return;
    if (event->state)
        munmap((void *)event->state, 1);
    if (event->fd >= 0)
        remove_unless_held(event->folder_fd, event->file_name, event->fd);
    close(event->folder_fd);
    free(event->file_name);
    free(event);
}
