#include "support/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_RUN = 127 };

/* A file rather than a pipe: it never fills, and needs no reader while the command runs. */
static int open_capture(void)
{
    int fd = memfd_create("captured", MFD_CLOEXEC);

    if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) != 0)
        test_fail("cannot capture output: %s", strerror(errno));
    return fd;
}

static const char *captured(int fd)
{
    return read_text(test_format("/proc/self/fd/%d", fd));
}

_Noreturn static void become_shell(const struct job *job)
{
    /* Under nohup or `&` these arrive ignored, and a program would leave them so. */
    static const int signals[] = { SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGPIPE };

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(job->out_fd, STDOUT_FILENO);
    dup2(job->err_fd, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl("/bin/sh", "sh", "-c", job->command, NULL);
    _exit(STATUS_NOT_RUN);
}

struct job job_spawn(const char *command)
{
    struct job job = { .command = command, .began_ns = clock_now_ns() };

    job.out_fd = open_capture();
    job.err_fd = open_capture();
    job.pid = fork();
    if (job.pid < 0)
        test_fail("cannot start `%s`: %s", command, strerror(errno));
    if (job.pid == 0)
        become_shell(&job);
    return job;
}

bool job_running(struct job job)
{
    siginfo_t info = { 0 };

    return waitid(P_PID, (id_t)job.pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid;
}

const char *job_out(struct job job)
{
    return captured(job.out_fd);
}

const char *job_err(struct job job)
{
    return captured(job.err_fd);
}

struct ran job_wait(struct job job)
{
    int status = 0;

    while (waitpid(job.pid, &status, 0) < 0)
        if (errno != EINTR)
            test_fail("cannot wait for `%s`: %s", job.command, strerror(errno));
    struct ran ran = {
        .command = job.command,
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status),
        .seconds = (double)(clock_now_ns() - job.began_ns) / NS_PER_S,
        .out = job_out(job),
        .err = job_err(job),
    };

    close(job.out_fd);
    close(job.err_fd);
    /* A sanitizer exits with status 1, which many tests expect. */
    if (strstr(ran.err, "Sanitizer:") || strstr(ran.err, ": runtime error: "))
        test_fail("`%s`:\n%s", ran.command, ran.err);
    return ran;
}

struct ran expect_status(struct ran ran, int status)
{
    if (ran.status != status)
        test_fail("`%s` gave status %d, not %d\nstderr: %.3000s\nstdout: %.600s", ran.command,
                  ran.status, status, ran.err, ran.out);
    return ran;
}

void skip_unless_installed(const char *program)
{
    if (job_wait(job_spawn(test_format("command -v %s", program))).status != 0)
        test_skip("%s is not installed", program);
}
