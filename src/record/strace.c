/* strace writes into a pipe, and a second child turns its text into the trace. Both are outside the
 * recorder's process group. So a recorder that is suspended does not hold up the program, and one
 * that is killed still gets its trace finished. */
#include "record/strace.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/rng.h"
#include "record/calls.h"
#include "record/family.h"
#include "record/paths.h"
#include "trace/reader.h"

/* These tell the reader where a descriptor stands, and which directory a name starts from. */
#define CONTEXT_CALLS                                                                              \
    "chdir,fchdir,dup,?dup2,dup3,fcntl,?close_range,clone,?clone3,?fork,?vfork,execve,"            \
    "?execveat,getcwd,unshare,exit,exit_group,mremap,munmap"

/* What a 32-bit program uses in place of some of them. */
#define OLD_CALLS                                                                                  \
    "?_llseek,?fcntl64,?mmap2,?sendfile64,?truncate64,?ftruncate64,?stat64,?lstat64,?fstat64,"     \
    "?fstatat64,?utimensat_time64,?chown32,?lchown32,?fchown32"

#define ATTACH_PATIENCE_NS (30 * NS_PER_S)

enum { KNOWN_FILES = 16384 };

static struct {
    pid_t tracer, converter; /* 0 when there is none */
    int tracer_status;
    int messages_fd;
    char message[256]; /* the line of strace's standard error that is coming in */
    size_t message_bytes;
    char complaint[256]; /* the last of them that was not routine */
    bool has_attached;
    struct error *converter_err; /* shared with that child */
} strace;

/* The converter */

static bool names_its_file(const struct trace_event *event)
{
    switch (event->op) {
    case TRACE_OPEN:
        return event->flags & TRACE_FAILED;
    case TRACE_RENAME:
    case TRACE_DELETE:
    case TRACE_LINK:
    case TRACE_MAKE_DIRECTORY:
    case TRACE_REMOVE_DIRECTORY:
        return true;
    default:
        return event->flags & TRACE_BY_NAME;
    }
}

/* strace shows an open file by its true path, but a name as the program gave it. */
static void resolve(struct trace_file *file, uint32_t thread, char path[TRACE_PATH_BYTES])
{
    char *start = *file->path == '/' ? text_copy("/") : kernel_resolve("/proc/%u/cwd", thread);

    if (start && *file->path) {
        snprintf(path, TRACE_PATH_BYTES, "%s", start);
        if (paths_resolve(path, file->path, false, (struct paths_view){ 0 }))
            *file = (struct trace_file){ path, trace_key(path) };
    }
    free(start);
}

/* How the thread has the file open, by all its descriptors for it; TRACE_NO_FLAGS if by none. */
static uint32_t look_up_flags(uint32_t thread, const char *path)
{
    char **numbers = kernel_list("/proc/%u/fd", thread);
    uint32_t flags = TRACE_NO_FLAGS;

    for (char **number = numbers; number && *number; number++) {
        char *its_path = kernel_resolve("/proc/%u/fd/%s", thread, *number);
        char *info = its_path && strcmp(its_path, path) == 0
                         ? kernel_text("/proc/%u/fdinfo/%s", thread, *number)
                         : NULL;
        const char *octal = info ? kernel_field(info, "flags:") : NULL;

        if (octal) {
            unsigned long bits = strtoul(octal, NULL, 8);

            flags = (flags & ~(uint32_t)TRACE_NO_FLAGS) | (bits & O_DSYNC ? TRACE_SYNC : 0) |
                    (bits & O_DIRECT ? TRACE_DIRECT : 0) | (bits & O_APPEND ? TRACE_APPEND : 0);
        }
        free(info);
        free(its_path);
    }
    kernel_list_free(numbers);
    return flags;
}

/* strace cannot tell the flags of a file that was open before it came, and without O_DSYNC a
 * database's log would seem to need no durability. */
static void complete_flags(struct trace_event *event)
{
    static struct {
        uint64_t key;
        uint32_t flags;
    } known[KNOWN_FILES];
    uint64_t key = rng_derive(event->file.key, event->thread);
    size_t at = key % KNOWN_FILES;

    if (known[at].key != key) {
        known[at].key = key;
        known[at].flags = look_up_flags(event->thread, event->file.path);
    }
    event->flags = (event->flags & ~(uint32_t)TRACE_NO_FLAGS) | known[at].flags;
}

static bool convert_events(struct trace_reader *reader, int fd, struct sink *sink,
                           struct error *err)
{
    struct trace_event event;
    enum trace_next next;
    char paths[2][TRACE_PATH_BYTES];

    while ((next = trace_next(reader, &event, err)) == TRACE_EVENT) {
        if (names_its_file(&event)) {
            resolve(&event.file, event.thread, paths[0]);
            resolve(&event.to, event.thread, paths[1]);
        }
        if (event.flags & TRACE_NO_FLAGS)
            complete_flags(&event);
        sink->caveats |= trace_facts(reader)->caveats;
        if (!sink_put(sink, &event, err) || !sink_save(sink, err))
            return false;

        /* The next event may be long in coming. */
        if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) == 0 &&
            !trace_writer_flush(sink->writer, err))
            return false;
    }
    sink->caveats |= trace_facts(reader)->caveats & ~(uint32_t)TRACE_CUT;
    sink->lost_events = trace_facts(reader)->lost_events;
    return next == TRACE_END;
}

static bool convert(int fd, struct sink *sink, struct error *err)
{
    struct pollfd text = { fd, POLLIN, 0 };

    sink->began_ns = clock_now_ns();
    sink->caveats = TRACE_SLOWED;

    bool ok = sink_open(sink, err) && sink_save(sink, err);

    /* Of an idle process, strace may write nothing at all. */
    if (ok && poll(&text, 1, -1) > 0 && (text.revents & POLLIN)) {
        struct trace_reader *reader = trace_open_live(fd, "the output of strace", err);

        ok = reader && convert_events(reader, fd, sink, err);
    }
    return sink_close(sink, ok, err);
}

/* The tracer */

static _Noreturn void become_tracer(char *const arguments[], int text_fd, int messages_fd,
                                    pid_t recorder)
{
    sigset_t none;

    /* On this signal it lets go of the processes in good order. */
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (getppid() == recorder && setpgid(0, 0) == 0 && dup2(messages_fd, STDERR_FILENO) >= 0 &&
        dup2(text_fd, STDOUT_FILENO) >= 0)
        execvp(arguments[0], arguments);
    _exit(127);
}

static pid_t start_tracer(const pid_t *pids, size_t count, int text_fd, int messages_fd)
{
    /* -s 0 keeps the data out of the pipe. It would cut the lists of libaio short too. */
    static const char *const options[] = {
        "strace",
        "-f",
        "-ttt",
        "-T",
        "-y",
        "-s0",
        "-I2",
        "-esignal=none",
        "-o/proc/self/fd/1",
        "-eabbrev=!io_submit,io_getevents,?io_pgetevents",
    };
    char **arguments = NULL, *calls = calls_names();
    size_t words = 0;
    pid_t recorder = getpid();

    for (size_t i = 0; i < COUNT_OF(options); i++)
        *ARRAY_APPEND(arguments, words) = text_copy(options[i]);
    *ARRAY_APPEND(arguments, words) = text_format("-etrace=%s," CONTEXT_CALLS "," OLD_CALLS, calls);
    for (size_t i = 0; i < count; i++)
        *ARRAY_APPEND(arguments, words) = text_format("-p%d", pids[i]);
    *ARRAY_APPEND(arguments, words) = NULL;

    pid_t tracer = fork();

    if (tracer == 0)
        become_tracer(arguments, text_fd, messages_fd, recorder);
    while (words > 0)
        free(arguments[--words]);
    free(arguments);
    free(calls);
    return tracer;
}

static void read_messages(void)
{
    char text[4096];

    for (ssize_t got; (got = read(strace.messages_fd, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + got; at++) {
            if (*at != '\n') {
                if (strace.message_bytes < sizeof strace.message - 1)
                    strace.message[strace.message_bytes++] = *at;
                continue;
            }
            strace.message[strace.message_bytes] = '\0';
            strace.message_bytes = 0;
            if (strstr(strace.message, " attached"))
                strace.has_attached = true;
            else if (!strstr(strace.message, " detached"))
                memcpy(strace.complaint, strace.message, sizeof strace.complaint);
        }
    }
}

static void reap_tracer(void)
{
    if (strace.tracer && waitpid(strace.tracer, &strace.tracer_status, WNOHANG) != 0)
        strace.tracer = 0;
    read_messages();
}

/* The first that runs without our strace; 0 if there is none. */
static pid_t first_untraced(const pid_t *pids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pid_t tracer = family_status(pids[i], "TracerPid:");

        if (tracer >= 0 && (!tracer || tracer != strace.tracer))
            return pids[i];
    }
    return 0;
}

static bool await_attachment(const pid_t *pids, size_t count, struct error *err)
{
    for (uint64_t limit_ns = clock_now_ns() + ATTACH_PATIENCE_NS;;) {
        uint64_t now_ns = clock_now_ns();

        reap_tracer();
        if (strace.has_attached && !first_untraced(pids, count))
            return true;
        if (!strace.tracer || now_ns > limit_ns)
            return error_set(err, "strace cannot attach to process %d, which may take root (%s)",
                             first_untraced(pids, count),
                             *strace.complaint ? strace.complaint : "it gives no reason");

        /* It may only have met a process that has just ended. */
        if (*strace.complaint && limit_ns > now_ns + NS_PER_S)
            limit_ns = now_ns + NS_PER_S;
        clock_sleep_until(now_ns + NS_PER_MS);
    }
}

/* The method */

static bool prepare(const struct watch *watch, struct error *err)
{
    const char *folders = getenv("PATH");

    (void)watch;
    if (!folders)
        folders = "/bin:/usr/bin";
    for (size_t length; *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");

        char *program = text_format("%.*s/strace", (int)length, folders);
        bool found = access(program, X_OK) == 0;

        free(program);
        if (found)
            return family_is_visible(err);
    }
    return error_set(err, "strace is not installed");
}

static bool start_children(const pid_t *pids, size_t count, struct sink *sink, struct error *err)
{
    int text[2], messages[2];

    strace.converter_err = mmap(NULL, sizeof *strace.converter_err, PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (strace.converter_err == MAP_FAILED || pipe2(text, O_CLOEXEC) != 0 ||
        pipe2(messages, O_CLOEXEC) != 0)
        return error_system(err, errno, "cannot start strace");
    error_note(strace.converter_err, STATUS_FAILED, "the process that writes the trace was killed");
    strace.messages_fd = messages[0];
    fcntl(messages[0], F_SETFL, O_NONBLOCK);

    pid_t converter = fork();

    /* It keeps the reading end of the messages, so that strace outlives the recorder in peace. */
    if (converter == 0) {
        setpgid(0, 0);
        close(text[1]);
        _exit(!convert(text[0], sink, strace.converter_err));
    }

    pid_t tracer = converter > 0 ? start_tracer(pids, count, text[1], messages[1]) : -1;

    if (tracer < 0)
        error_note_system(err, errno, "cannot start strace");
    strace.converter = converter > 0 ? converter : 0;
    strace.tracer = tracer > 0 ? tracer : 0;
    close(text[0]);
    close(text[1]);
    close(messages[1]);
    return tracer > 0;
}

static bool start(const struct watch *watch, struct error *err)
{
    pid_t *pids = NULL;
    size_t count = 0;

    strace.messages_fd = -1;
    for (size_t i = 0; i < watch->pid_count; i++)
        *ARRAY_APPEND(pids, count) = watch->pids[i];
    while (watch->has_descendants && family_add_children(&pids, &count))
        ;

    bool ok = start_children(pids, count, watch->sink, err) && await_attachment(pids, count, err);
    size_t known = count;

    if (ok && watch->has_descendants && family_add_children(&pids, &count)) {
        pid_t missed = first_untraced(pids + known, count - known);

        if (missed)
            notice_warning("process %d began while strace was attaching, and is not recorded",
                           missed);
    }
    free(pids);
    return ok;
}

static bool reap_converter(int options, struct error *err)
{
    int status = 0;

    if (strace.converter && waitpid(strace.converter, &status, options) != 0)
        strace.converter = 0;
    if (status == 0)
        return true;
    *err = *strace.converter_err;
    err->status = STATUS_FAILED;
    return false;
}

static bool keep_up(struct error *err)
{
    reap_tracer();
    if (!reap_converter(WNOHANG, err))
        return false;
    return strace.tracer || strace.tracer_status == 0 ||
           error_set(err, "strace ended before the program did%s%s", *strace.complaint ? ": " : "",
                     strace.complaint);
}

static bool stop(bool ok, bool have_ended, struct error *err)
{
    struct error later;

    (void)have_ended;
    if (strace.tracer)
        kill(strace.tracer, SIGTERM);
    for (reap_tracer(); strace.tracer; reap_tracer())
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    return reap_converter(0, ok ? err : &later) && ok;
}

const struct method method_strace = { prepare, start, keep_up, stop };
