#include "live/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "store/occupant.h"

#define MOST_QUEUED_BYTES MIB
#define READER_GRACE_NS (500 * NS_PER_MS) /* what a reader gets once the batch has ended */
#define WRITER_GRACE_NS (3 * NS_PER_S)    /* and a file system */

enum { LOOK_MS = 20, CHUNK_BYTES = 64 * 1024, LINK_FD = 3, FILE_FD = 4 };

/* In memory that both processes share. */
struct receipt {
    _Atomic uint64_t lines; /* written, without the header */
    _Atomic int error;      /* of the last write that failed */
    _Atomic bool is_closed; /* no more will be queued */
};

struct bytes {
    char *start;
    size_t count;
};

struct feed {
    const char *name;
    bool has_pages;
    pid_t writer;
    int link_fd;
    struct receipt *receipt;
    struct bytes queue;
    uint64_t lines; /* given to it */
    bool has_dropped, has_warned;
};

static void append(struct bytes *bytes, const char *more, size_t count)
{
    bytes->start = memory_resize(bytes->start, bytes->count + count + 1, 1);
    memcpy(bytes->start + bytes->count, more, count);
    bytes->count += count;
}

static void consume(struct bytes *bytes, size_t count)
{
    bytes->count -= count;
    memmove(bytes->start, bytes->start + count, bytes->count);
}

/* ---- The writer's process ---- */

struct writer {
    struct feed_plan plan;
    struct receipt *receipt;
    bool is_pipe, is_terminal;
    bool has_header;
    uint64_t give_up_ns;
    struct stat placed; /* the last page */
    char *last_words;
};

/* Waits a little for a reader. False once the batch has ended and the reader has had its time. */
static bool bear_with_reader(struct writer *writer, int fd)
{
    struct pollfd link = { LINK_FD, POLLRDHUP, 0 };

    if (writer->give_up_ns == TIME_NEVER && (writer->receipt->is_closed || poll(&link, 1, 0) > 0))
        writer->give_up_ns = clock_now_ns() + READER_GRACE_NS;
    poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, fd < 0 ? LOOK_MS / 10 : LOOK_MS);
    return clock_now_ns() < writer->give_up_ns;
}

/* A pipe takes up to PIPE_BUF bytes whole or not at all, and more only if it is empty. */
static bool await_room(struct writer *writer, size_t count)
{
    int fd = writer->plan.fd, held = 0;

    for (struct pollfd out = { fd, POLLOUT, 0 };;) {
        bool is_ready = poll(&out, 1, 0) > 0;

        if (is_ready && (out.revents != POLLOUT || !writer->is_pipe || count <= PIPE_BUF ||
                         ioctl(fd, FIONREAD, &held) != 0 || held == 0))
            return true;
        if (!bear_with_reader(writer, is_ready ? -1 : fd))
            return false;
    }
}

static bool await_fifo(struct writer *writer)
{
    while ((writer->plan.fd = open(writer->plan.name, O_WRONLY | O_NONBLOCK | O_NOCTTY)) < 0) {
        if (errno != ENXIO)
            writer->receipt->error = errno;
        if (errno != ENXIO || !bear_with_reader(writer, -1))
            return false;
        poll(NULL, 0, LOOK_MS);
    }

    struct stat file;

    /* Something else may have taken the name since. */
    if (fstat(writer->plan.fd, &file) != 0 || !S_ISFIFO(file.st_mode))
        _exit(STATUS_FAILED);
    return true;
}

static bool write_line(struct writer *writer, const char *line, size_t count)
{
    /* On a terminal it takes the place of the progress line, which is then drawn below it. */
    char *text = text_format("%s%.*s", writer->is_terminal ? "\r\033[K" : "", (int)count, line);
    size_t done = 0, total = strlen(text);
    int fd = writer->plan.fd;

    while (done < total) {
        if (!await_room(writer, done ? 1 : total))
            _exit(STATUS_FAILED);

        ssize_t written = write(fd, text + done, total - done);

        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || (errno != EAGAIN && errno != EINTR)) {
            writer->receipt->error = written == 0 ? ENOSPC : errno;
            break;
        }
    }
    free(text);
    /* A full disk may have taken a part of the line, and may have room again later. */
    if (done > 0 && done < total &&
        (!writer->plan.is_own_file || ftruncate(fd, lseek(fd, -(off_t)done, SEEK_CUR)) != 0))
        _exit(STATUS_FAILED);
    return done == total;
}

static bool write_header(struct writer *writer)
{
    if (writer->plan.fd < 0 && !await_fifo(writer))
        _exit(STATUS_FAILED);
    return writer->has_header = writer->has_header || write_line(writer, writer->plan.header,
                                                                 strlen(writer->plan.header));
}

/* These two return how many bytes they have used. */

static size_t write_lines(struct writer *writer, struct bytes input)
{
    size_t used = 0;

    for (const char *end; (end = memchr(input.start + used, '\n', input.count - used));) {
        size_t count = (size_t)(end + 1 - input.start) - used;

        if (write_header(writer) && write_line(writer, input.start + used, count))
            writer->receipt->lines++;
        used += count;
    }
    return used;
}

static void write_page(struct writer *writer, const char *text)
{
    struct error ignored;

    if (!destination_refresh(writer->plan.pages, text, &writer->placed, &ignored))
        writer->receipt->error = errno ? errno : EIO;
}

static size_t write_latest_page(struct writer *writer, struct bytes input)
{
    const char *end = input.start + input.count, *next = input.start, *page = NULL;

    for (const char *first, *second; (first = memchr(next, '\0', (size_t)(end - next))) &&
                                     (second = memchr(first + 1, '\0', (size_t)(end - first - 1)));
         next = second + 1)
        page = next;
    if (!page)
        return 0;
    write_page(writer, page);
    free(writer->last_words);
    writer->last_words = text_copy(page + strlen(page) + 1);
    return (size_t)(next - input.start);
}

static void ignore_warning(const char *warning)
{
    (void)warning;
}

/* Keeps nothing of the batch open: a target's lock, or a pipe whose reader waits for its end. It
 * ends when the batch's process does, so a signal to their group is not for it. */
static void detach(int link_fd, struct feed_plan *plan)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGXFSZ };

    link_fd = fcntl(link_fd, F_DUPFD, FILE_FD + 1);
    if (plan->fd >= 0)
        plan->fd = dup2(plan->fd, FILE_FD);
    if (dup2(link_fd, LINK_FD) < 0)
        _exit(STATUS_FAILED);
    closefrom(plan->fd >= 0 ? FILE_FD + 1 : FILE_FD);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        close(fd);
        open("/dev/null", O_RDWR);
    }
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_IGN);
    setsid();
    prctl(PR_SET_NAME, "diskspd-live");
    notice_divert(ignore_warning);
    memory_on_exhaustion(NULL, NULL);
}

static _Noreturn void be_writer(struct writer *writer, int link_fd)
{
    struct bytes input = { 0 };
    struct stat file;
    char chunk[CHUNK_BYTES];

    detach(link_fd, &writer->plan);
    writer->is_terminal = isatty(writer->plan.fd);
    writer->is_pipe = fstat(writer->plan.fd, &file) != 0 || S_ISFIFO(file.st_mode);
    if (!writer->plan.pages)
        write_header(writer);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(LINK_FD, chunk, sizeof chunk))) > 0;) {
        append(&input, chunk, (size_t)got);
        consume(&input,
                writer->plan.pages ? write_latest_page(writer, input) : write_lines(writer, input));
    }
    if (writer->last_words)
        write_page(writer, writer->last_words);
    if (writer->plan.is_own_file)
        occupant_mark(writer->plan.fd);
    /* A network file system tells of a failed write only now. */
    if (writer->plan.fd >= 0 && close(writer->plan.fd) != 0)
        writer->receipt->error = errno;
    _exit(STATUS_OK);
}

/* ---- The batch's process ---- */

struct feed *feed_start(const struct feed_plan *plan, struct error *err)
{
    struct feed feed = { plan->name, plan->pages != NULL, .writer = -1 };
    int ends[2] = { -1, -1 };

    feed.receipt =
        mmap(NULL, sizeof *feed.receipt, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (feed.receipt == MAP_FAILED)
        memory_exhausted();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
        (feed.writer = fork()) == 0)
        be_writer(&(struct writer){ *plan, feed.receipt, .give_up_ns = TIME_NEVER }, ends[1]);
    if (feed.writer < 0)
        error_note_system(err, errno, "cannot start the process that writes %s", plan->name);
    close(ends[1]);
    feed.link_fd = ends[0];
    if (feed.writer > 0)
        return memory_copy(&feed, 1, sizeof feed);
    close(feed.link_fd);
    munmap(feed.receipt, sizeof *feed.receipt);
    return NULL;
}

static void pass_on(struct feed *feed)
{
    if (feed->queue.count == 0)
        return;

    ssize_t sent =
        send(feed->link_fd, feed->queue.start, feed->queue.count, MSG_DONTWAIT | MSG_NOSIGNAL);

    if (sent >= 0) {
        consume(&feed->queue, (size_t)sent);
    } else if (errno != EAGAIN && errno != EINTR) {
        feed->queue.count = 0;
        feed->has_dropped = true;
    }
}

static const char *trouble_of(const struct feed *feed)
{
    return feed->receipt->error ? strerror(feed->receipt->error) : "nothing takes it in time";
}

/* Not as a notice_warning, which would become part of the result. */
void feed_tend(struct feed *feed)
{
    pass_on(feed);
    if (feed->has_warned || (!feed->has_dropped && !feed->receipt->error))
        return;
    feed->has_warned = true;
    notice_info("warning: live output to %s is being dropped: %s. The run goes on", feed->name,
                trouble_of(feed));
}

void feed_put(struct feed *feed, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        feed->lines += bytes[i] == '\n';
    if (count > 0 && feed->queue.count > MOST_QUEUED_BYTES)
        feed->has_dropped = true;
    else
        append(&feed->queue, bytes, count);
    feed_tend(feed);
}

static bool has_ended(struct feed *feed)
{
    pass_on(feed);
    if (feed->queue.count == 0)
        shutdown(feed->link_fd, SHUT_WR);
    if (feed->writer > 0 && waitpid(feed->writer, NULL, WNOHANG) != 0)
        feed->writer = 0;
    return feed->writer == 0;
}

static void tell_losses(const struct feed *feed)
{
    uint64_t lost = feed->has_pages ? 0 : feed->lines - feed->receipt->lines;

    if (lost > 0)
        notice_info("warning: %s of %s lines of live output to %s were dropped: %s",
                    units_count(lost).text, units_count(feed->lines).text, feed->name,
                    trouble_of(feed));
    else if (feed->writer > 0 || (feed->receipt->error && !feed->has_warned))
        notice_info("warning: the live output in %s may not be up to date: %s", feed->name,
                    trouble_of(feed));
}

void feed_finish(struct feed **feeds, size_t count)
{
    uint64_t until_ns = clock_now_ns() + WRITER_GRACE_NS;

    for (size_t i = 0; i < count; i++)
        feeds[i]->receipt->is_closed = true;
    for (size_t left = count; left > 0 && clock_now_ns() < until_ns;) {
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
        left = 0;
        for (size_t i = 0; i < count; i++)
            left += !has_ended(feeds[i]);
    }
    /* A writer that is still held up is left to finish what it has been given. */
    for (size_t i = 0; i < count; i++) {
        tell_losses(feeds[i]);
        close(feeds[i]->link_fd);
        munmap(feeds[i]->receipt, sizeof *feeds[i]->receipt);
        free(feeds[i]->queue.start);
        free(feeds[i]);
    }
}
