#include "record/command.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static _Noreturn void become_command(char *const words[], int fd, const sigset_t *mask)
{
    char byte = 0;

    /* Under Yama, strace may otherwise attach only to its own children. */
    prctl(PR_SET_PTRACER, getppid());
    if (write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(words[0], words);
        (void)!write(fd, &(int){ errno }, sizeof(int));
    }
    _exit(NOT_FOUND);
}

bool command_hold(struct command *command, char *const words[], const sigset_t *mask,
                  struct error *err)
{
    int ends[2];
    char byte;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(err, errno, "cannot start %s", words[0]);
    *command = (struct command){ words, fork(), ends[0] };
    if (command->pid < 0)
        return error_system(err, errno, "cannot start %s", words[0]);
    if (command->pid == 0) {
        close(ends[0]);
        become_command(words, ends[1], mask);
    }
    close(ends[1]);
    (void)!read(command->fd, &byte, 1);
    return true;
}

bool command_release(struct command *command, struct error *err)
{
    int errnum = 0;

    if (write(command->fd, "", 1) != 1 || read(command->fd, &errnum, sizeof errnum) <= 0)
        return true;
    error_note_system(err, errnum, "cannot run %s", command->words[0]);
    err->status = (enum exit_status)(errnum == ENOENT ? NOT_FOUND : CANNOT_RUN);
    return false;
}

void command_abandon(struct command *command)
{
    kill(command->pid, SIGKILL);
    waitpid(command->pid, NULL, 0);
}

bool command_has_ended(const struct command *command, int *status)
{
    int how;

    if (waitpid(command->pid, &how, WNOHANG) != command->pid)
        return false;
    *status = WIFSIGNALED(how) ? STATUS_SIGNAL + WTERMSIG(how) : WEXITSTATUS(how);
    return true;
}
