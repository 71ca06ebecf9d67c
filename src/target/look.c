#include "target/look.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/watchdog.h"

enum news { NEWS_ALIVE, NEWS_ANSWER };

static bool in_child;

static void send_bytes(const void *bytes, size_t count)
{
    if (write(STDOUT_FILENO, bytes, count) != (ssize_t)count)
        _exit(STATUS_FAILED);
}

void look_beat(void *context)
{
    (void)context;
    if (in_child)
        send_bytes(&(char){ NEWS_ALIVE }, 1);
    else
        watchdog_beat();
}

/* It keeps no other descriptor, so that if it hangs it holds none of the user's locks or pipes. */
static _Noreturn void be_child(int fd, const struct look *look, int pipe_fd)
{
    int target = fcntl(fd, F_DUPFD, 3), out = fcntl(pipe_fd, F_DUPFD, 3);

    in_child = true;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(target, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0)
        _exit(STATUS_FAILED);
    closefrom(STDERR_FILENO);
    look->take(STDIN_FILENO, look->question, look->answer);
    send_bytes(&(char){ NEWS_ANSWER }, 1);
    send_bytes(look->answer, look->answer_bytes);
    _exit(STATUS_OK);
}

static bool receive_bytes(int pipe_fd, void *bytes, size_t count)
{
    return TEMP_FAILURE_RETRY(read(pipe_fd, bytes, count)) == (ssize_t)count;
}

static bool await_answer(int pipe_fd, const char *path, const struct look *look, struct error *err)
{
    char news = NEWS_ALIVE;

    while (receive_bytes(pipe_fd, &news, 1) && news == NEWS_ALIVE) {
        if (!watchdog_beat()) {
            error_note(err, STATUS_SIGNAL, "interrupted while reading %s", path);
            return false;
        }
    }
    return (news == NEWS_ANSWER && receive_bytes(pipe_fd, look->answer, look->answer_bytes)) ||
           error_set(err, "cannot see what %s holds: the process that read it has died", path);
}

bool look_at(int fd, const char *path, const struct look *look, struct error *err)
{
    int ends[2];
    bool answered = true;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(err, errno, "cannot see what %s holds", path);

    pid_t child = fork();
    if (child == 0)
        be_child(fd, look, ends[1]);
    close(ends[1]);
    if (child > 0) {
        answered = await_answer(ends[0], path, look, err);
        if (!answered)
            kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    } else {
        look->take(fd, look->question, look->answer);
    }
    close(ends[0]);
    return answered;
}
