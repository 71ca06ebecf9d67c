#include "target/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "target/filesystem.h"

bool locks_try_preparation(int fd)
{
    struct flock byte = { .l_type = F_WRLCK, .l_start = LOCKS_PREPARATION_BYTE, .l_len = 1 };

    if (fcntl(fd, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES))
        return true;
    /* Another program's lock on the whole file covers the byte too, and is not waited for. */
    return fcntl(fd, F_OFD_GETLK, &byte) != 0 ||
           (byte.l_type != F_UNLCK && byte.l_start != LOCKS_PREPARATION_BYTE);
}

bool locks_mark_in_use(int fd, bool wait)
{
    struct filesystem filesystem = filesystem_of(fd);
    struct flock byte = { .l_type = F_RDLCK, .l_start = LOCKS_PREPARATION_BYTE - 1, .l_len = 1 };

    /* On SMB a shared flock would fail our own writes. An exclusive one still meets this byte. */
    if (filesystem.smb)
        return fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte) == 0;
    return flock(fd, LOCK_SH | (wait ? 0 : LOCK_NB)) == 0;
}
