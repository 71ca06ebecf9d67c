/* The look at a target's data. It is taken in a child process: a read from a hung disk cannot be
 * taken back, and a process with a thread in one does not end, whatever signal it is sent. */
#include "plan/files_table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "plan/source.h"
#include "target/content.h"
#include "target/mark.h"

struct subject {
    const struct files *files;
    int fd;
    const char *path;
    const struct identity *identity;
    bool written;
};

/* What the child sends after each read, and at the end. Small enough to cross a pipe whole. */
struct news {
    bool final, ok;
    char finding[512];
    struct error err;
};

/* A source that is gone vouches for nothing, and neither can the target for itself. */
static void add_source(struct origin *origin, const char *path, uint64_t bytes,
                       const struct identity *target)
{
    struct identity source = identity_at_a_glance(path);
    struct error ignored;

    /* Twice over has every cut of a file that the buffer repeats. */
    if (source.kind == TARGET_FILE)
        bytes = min_u64(bytes, 2 * source.size_bytes + 4 * KIB);
    else if (source.kind != TARGET_DEVICE)
        return;

    char *buffer = identity_same(&source, target) ? NULL : malloc(bytes);
    if (buffer && source_fill(buffer, bytes, path, &ignored))
        origin_add_source(origin, buffer, bytes);
    else
        free(buffer);
}

/* Only for a file that diskspd has written: any other copy of a source is the user's. */
static void add_sources(struct origin *origin, const struct subject *subject)
{
    const struct files *files = subject->files;
    struct mark mark = mark_read(subject->fd);

    for (size_t i = 0; i < files->source_count; i++) {
        const struct write_source *source = &files->sources[i];

        add_source(origin, source->path, source->bytes, subject->identity);
        if (source->bytes >= mark.source_bytes && strcmp(source->path, mark.source_path) == 0)
            mark.source_bytes = 0;
    }
    if (mark.source_bytes > 0)
        add_source(origin, mark.source_path, mark.source_bytes, subject->identity);
}

static struct news examine(const struct subject *subject, void (*after_read)(void *context))
{
    struct sampling how = { .origin.accepts_scraps = subject->written, .after_read = after_read };
    struct news news = { .final = true, .ok = true };
    uint64_t offset = CONTENT_ALL_OURS;
    char *signature = NULL;

    if (subject->written)
        add_sources(&how.origin, subject);
    if (subject->identity->kind == TARGET_DEVICE)
        news.ok = content_signature(subject->fd, subject->path, &signature, &news.err);
    if (news.ok && !signature)
        news.ok = content_sample(subject->fd, subject->path, subject->identity->size_bytes, &how,
                                 &offset, &news.err);
    if (signature)
        snprintf(news.finding, sizeof news.finding, "holds %s", signature);
    else if (offset != CONTENT_ALL_OURS)
        snprintf(news.finding, sizeof news.finding,
                 "holds data that diskspd did not write (at offset %" PRIu64 ")", offset);
    free(signature);
    origin_free(&how.origin);
    return news;
}

static void send_news(const struct news *news)
{
    if (write(STDOUT_FILENO, news, sizeof *news) != sizeof *news)
        _exit(STATUS_FAILED);
}

static void send_beat(void *context)
{
    (void)context;
    send_news(&(struct news){ 0 });
}

static void beat(void *context)
{
    (void)context;
    watchdog_beat();
}

/* It keeps no other descriptor, so that if it hangs it holds no lock, device or pipe of the user's.
 */
static _Noreturn void be_child(struct subject subject, int pipe_fd)
{
    int target = fcntl(subject.fd, F_DUPFD, 3), out = fcntl(pipe_fd, F_DUPFD, 3);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    subject.fd = dup2(target, STDIN_FILENO);
    if (subject.fd < 0 || dup2(out, STDOUT_FILENO) < 0)
        _exit(STATUS_FAILED);
    closefrom(STDERR_FILENO);

    struct news news = examine(&subject, send_beat);
    send_news(&news);
    _exit(STATUS_OK);
}

static struct news await_child(pid_t child, int pipe_fd, const char *path)
{
    struct news news = { 0 };

    while (!news.final) {
        if (read(pipe_fd, &news, sizeof news) != sizeof news) {
            error_record(&news.err, STATUS_FAILED,
                         "cannot see whether %s holds data: the process that read it has died",
                         path);
            break;
        }
        if (!watchdog_beat() && !news.final) {
            error_record(&news.err, STATUS_SIGNAL, "interrupted while reading %s", path);
            kill(child, SIGKILL);
            break;
        }
    }
    waitpid(child, NULL, 0);
    return news;
}

bool files_sample(const struct files *files, int fd, const char *path, const struct identity *now,
                  bool written, char **finding, struct error *err)
{
    struct subject subject = { files, fd, path, now, written };
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(err, errno, "cannot sample %s", path);

    pid_t child = fork();
    if (child == 0)
        be_child(subject, ends[1]);
    close(ends[1]);

    struct news news = child > 0 ? await_child(child, ends[0], path) : examine(&subject, beat);
    close(ends[0]);
    if (!news.ok)
        *err = news.err;
    else if (news.finding[0])
        *finding = text_copy(news.finding);
    return news.ok;
}
