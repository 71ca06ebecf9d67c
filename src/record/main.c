/* diskspd-record: follows a command or running processes until they end, or the recording does. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/outlet.h"
#include "base/version.h"
#include "fit/overview.h"
#include "record/command.h"
#include "record/ebpf.h"
#include "record/family.h"
#include "record/request.h"
#include "record/strace.h"

/* How long events wait in the kernel. The buffer has to hold that many. */
enum { TICK_MS = 5 };

static struct {
    struct record_request request;
    struct command command;
    int command_status;
    bool have_ended, interrupted;
    sigset_t given_mask;
    int signal_fd;
    int *pid_fds; /* of the processes that --pid names */
    size_t ended_pids;
} session;

/* So that the trace never gets the number of standard error. The command finds them closed. */
static void fill_standard_streams(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        ;
    if (fd >= 0)
        close(fd);
}

static bool take_signals(struct error *err)
{
    static const int numbers[] = { SIGINT,  SIGTERM, SIGQUIT, SIGUSR1,
                                   SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
    struct sigaction on_hangup;
    sigset_t taken;

    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&taken, numbers[i]);
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    sigprocmask(SIG_BLOCK, &taken, &session.given_mask);
    session.signal_fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
    return session.signal_fd >= 0 || error_system(err, errno, "cannot wait for signals");
}

static void handle_signal(const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;

    if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
        return;
    if (!session.request.command)
        session.interrupted |= number != SIGUSR1 && number != SIGUSR2;
    else if (info->ssi_code == SI_KERNEL && number != SIGHUP &&
             getpgid(session.command.pid) == getpgrp())
        return; /* The terminal has sent it to the command too. */
    else if ((pid_t)info->ssi_pid != session.command.pid)
        kill(session.command.pid, number);
}

static void wait_for_news(int timeout_ms)
{
    struct signalfd_siginfo info;

    poll(&(struct pollfd){ session.signal_fd, POLLIN, 0 }, 1, timeout_ms);
    while (read(session.signal_fd, &info, sizeof info) > 0)
        handle_signal(&info);
    if (session.request.command) {
        session.have_ended = command_has_ended(&session.command, &session.command_status);
        return;
    }
    while (session.ended_pids < session.request.pid_count &&
           poll(&(struct pollfd){ session.pid_fds[session.ended_pids], POLLIN, 0 }, 1, 0) > 0)
        session.ended_pids++;
    session.have_ended = session.ended_pids == session.request.pid_count;
}

static bool open_processes(struct error *err)
{
    if (!family_is_visible(err))
        return false;
    session.pid_fds = memory_zeroed(session.request.pid_count, sizeof(int));
    for (size_t i = 0; i < session.request.pid_count; i++) {
        pid_t pid = session.request.pids[i], process = family_status(pid, "Tgid:");

        if (process < 0)
            return error_set(err, "there is no process %d", pid);
        if (process == getpid())
            return error_input(err, "%d is the recorder itself", pid);
        if (process != pid)
            return error_input(err, "%d is a thread. Name its process, which is %d", pid, process);
        if ((session.pid_fds[i] = family_open(pid)) < 0)
            return error_system(err, errno, "cannot follow process %d", pid);
    }
    return true;
}

static const struct method *choose_method(const struct watch *watch, struct error *err)
{
    const struct record_request *request = &session.request;
    struct error no_ebpf, no_strace;

    if (request->may_use_ebpf && method_ebpf.prepare(watch, &no_ebpf))
        return &method_ebpf;
    if (!request->may_use_strace) {
        error_note(err, STATUS_FAILED, "cannot record with eBPF: %s", no_ebpf.text);
    } else if (method_strace.prepare(watch, &no_strace)) {
        if (request->may_use_ebpf)
            notice_info("eBPF cannot be used: %s", no_ebpf.text);
        notice_warning(
            "recording with strace, which slows the program, so the timing is distorted");
        return &method_strace;
    } else if (request->may_use_ebpf) {
        error_note(err, STATUS_FAILED, "cannot record: eBPF cannot be used (%s), and %s",
                   no_ebpf.text, no_strace.text);
    } else {
        error_note(err, STATUS_FAILED, "cannot record: %s", no_strace.text);
    }
    return NULL;
}

/* After a failure, the command has not run and the file of --out is as it was. */
static const struct method *begin(struct output *output, struct sink *sink, struct error *err)
{
    const struct record_request *request = &session.request;
    struct watch watch = { request->pids, request->pid_count, true, request->buffer_bytes, sink };

    if (!output_create(output, request->out, err))
        return NULL;
    if (request->command) {
        if (!command_hold(&session.command, request->command, &session.given_mask, err)) {
            output_discard(output);
            return NULL;
        }
        watch = (struct watch){ &session.command.pid, 1, false, request->buffer_bytes, sink };
    }

    /* Were it ignored, no child's status could be had. The command has it as it was. */
    signal(SIGCHLD, SIG_DFL);

    const struct method *method = choose_method(&watch, err);

    if (method && method->start(&watch, err) &&
        (!request->command || command_release(&session.command, err)))
        return method;
    if (method)
        method->stop(false, false, err);
    if (request->command)
        command_abandon(&session.command);
    output_discard(output);
    return NULL;
}

static bool follow(const struct method *method, struct output *output, struct error *err)
{
    uint64_t duration_ns = session.request.duration_ns;
    uint64_t end_ns = duration_ns ? clock_now_ns() + duration_ns : TIME_NEVER;
    bool ok = output_keep(output, err);

    if (ok && !session.request.command)
        notice_info("recording into %s; Ctrl-C ends it", output->path);
    for (uint64_t tick_ns = 0;
         ok && !session.have_ended && !session.interrupted && tick_ns < end_ns;) {
        /* When the last turn took long, there is more to do already. */
        wait_for_news(clock_now_ns() - tick_ns > TICK_MS * NS_PER_MS ? 0 : TICK_MS);
        tick_ns = clock_now_ns();
        ok = method->keep_up(err);
    }
    return method->stop(ok, session.have_ended, err);
}

static bool print_overview(struct error *err)
{
    const struct record_request *request = &session.request;
    FILE *out = outlet_stream(outlet_of(STDERR_FILENO));
    bool ok = fit_print_overview(request->out, out, err);

    fclose(out);
    for (size_t i = 0; i < request->under_count; i++)
        if (access(request->under[i], F_OK) != 0 && errno == ENOENT)
            notice_warning("%s, which --under names, does not exist here", request->under[i]);
    return ok;
}

static int failure(const struct error *err)
{
    notice_error("%s", err->text);
    return (int)err->status;
}

static int record(void)
{
    const struct record_request *request = &session.request;
    struct output output;
    struct sink sink = { &output, request->under, request->under_count, .writer = NULL };
    struct error err;

    if (!take_signals(&err) || (!request->command && !open_processes(&err)))
        return failure(&err);

    const struct method *method = begin(&output, &sink, &err);

    if (!method)
        return failure(&err);

    bool ok = follow(method, &output, &err);

    close(output.fd);
    if (!ok)
        notice_error("the recording failed: %s", err.text);
    if (request->command && !session.have_ended)
        notice_info("the recording has ended; waiting for %s, which runs on", request->command[0]);
    while (request->command && !session.have_ended)
        wait_for_news(-1);

    /* Reading a large trace takes a while, which Ctrl-C may cut short. */
    sigaddset(&session.given_mask, SIGPIPE);
    sigaddset(&session.given_mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &session.given_mask, NULL);
    if (ok && !(ok = print_overview(&err)))
        notice_error("%s", err.text);
    return session.command_status ? session.command_status : ok ? STATUS_OK : STATUS_FAILED;
}

int main(int count, char *words[])
{
    struct error err;
    int status = STATUS_OK;

    fill_standard_streams();
    if (!record_request_parse(&session.request, count, words, &err))
        status = failure(&err);
    else if (session.request.help)
        record_print_help(stdout);
    else if (session.request.version)
        printf("diskspd-record %s (%s)\n", DISKSPD_VERSION, DISKSPD_VERSION_DATE);
    else
        status = record();
    outlet_drain(outlet_of(STDERR_FILENO));
    return status;
}
