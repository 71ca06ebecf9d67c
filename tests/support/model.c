/* The model disk as tests see it: a child process, and sums over its log. */
#include "support/model.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/model_server.h"
#include "support/test.h"

static int ready_pipe[2];

static void announce(void)
{
    if (write(ready_pipe[1], "", 1) != 1)
        _exit(EXIT_FAILURE);
}

struct model_disk model_launch(model_server *serve, const char *folder, const struct model *model)
{
    struct model_disk disk = { .path = folder,
                               .log_path = scratch_path(test_format("%s.log", folder)) };
    char byte;

    if (access("/dev/fuse", R_OK | W_OK) != 0)
        test_skip("cannot use /dev/fuse: %s", strerror(errno));
    if (mkdir(folder, 0755) != 0 || pipe2(ready_pipe, O_CLOEXEC) != 0 || (disk.server = fork()) < 0)
        test_fail("cannot start the model %s: %s", folder, strerror(errno));
    if (disk.server == 0)
        _exit(!serve(model, scratch_path(folder), disk.log_path, announce));
    close(ready_pipe[1]);
    if (read(ready_pipe[0], &byte, 1) != 1)
        test_skip("cannot mount a FUSE file system");
    close(ready_pipe[0]);
    return disk;
}

struct model_disk model_start(const char *folder, struct model model)
{
    struct model_disk disk = model_launch(model_serve, folder, &model);

    disk.path = test_format("%s/" MODEL_FILE_NAME, folder);
    return disk;
}

void model_stop(const struct model_disk *disk)
{
    kill(disk->server, SIGKILL);
    waitpid(disk->server, NULL, 0);
}

size_t model_request_count(const struct model_disk *disk)
{
    uint64_t count = 0;
    int fd = open(disk->log_path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || pread(fd, &count, sizeof count, offsetof(struct log_file, count)) < 0)
        test_fail("cannot read %s: %s", disk->log_path, strerror(errno));
    close(fd);
    return count;
}

struct model_log model_log(const struct model_disk *disk)
{
    const struct log_file *log_file = log_file_open(disk->log_path);

    if (!log_file)
        test_fail("cannot read %s: %s", disk->log_path, strerror(errno));
    return (struct model_log){ log_file->requests, log_file->count };
}

struct model_log model_where(struct model_log log, model_filter *wanted, const void *context)
{
    struct model_request *chosen = test_keep(memory_zeroed(log.count + 1, sizeof *chosen));
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        if (wanted(&log.requests[i], context))
            chosen[count++] = log.requests[i];
    return (struct model_log){ chosen, count };
}

static bool is_among(const struct model_request *request, const void *ops)
{
    return request->op & *(const unsigned *)ops;
}

struct model_log model_only(struct model_log log, unsigned ops)
{
    return model_where(log, is_among, &ops);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

unsigned model_peak_depth(struct model_log log)
{
    uint64_t *replies_ns = memory_zeroed(log.count + 1, sizeof *replies_ns);
    size_t answered = 0, peak = 0;

    for (size_t i = 0; i < log.count; i++)
        replies_ns[i] = log.requests[i].reply_ns ? log.requests[i].reply_ns : TIME_NEVER;
    qsort(replies_ns, log.count, sizeof *replies_ns, compare_times);
    for (size_t i = 0; i < log.count; i++) {
        while (answered < i && replies_ns[answered] <= log.requests[i].arrival_ns)
            answered++;
        peak = max_u64(peak, i + 1 - answered);
    }
    free(replies_ns);
    return (unsigned)peak;
}

double model_mean_depth(struct model_log log)
{
    uint64_t held_ns = 0, end_ns = 0;

    for (const struct model_request *at = log.requests; at < log.requests + log.count; at++) {
        held_ns += at->reply_ns ? at->reply_ns - at->arrival_ns : 0;
        end_ns = max_u64(end_ns, at->reply_ns);
    }
    return end_ns ? (double)held_ns / (double)(end_ns - log.requests[0].arrival_ns) : 0;
}
