#include "support/model_session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#ifndef FOPEN_PARALLEL_DIRECT_WRITES
#define FOPEN_PARALLEL_DIRECT_WRITES (1 << 6) /* Linux 6.2 */
#endif

static TAILQ_HEAD(pending_queue, pending) queue = TAILQ_HEAD_INITIALIZER(queue);
static struct model_device *device;
static struct log_file *log_file;

static void enqueue(struct pending *pending)
{
    struct pending *earlier = TAILQ_LAST(&queue, pending_queue);

    while (earlier && earlier->due_ns > pending->due_ns)
        earlier = TAILQ_PREV(earlier, pending_queue, link);
    if (earlier)
        TAILQ_INSERT_AFTER(&queue, earlier, pending, link);
    else
        TAILQ_INSERT_HEAD(&queue, pending, link);
}

struct pending *session_accept(fuse_req_t call, struct model_request request, const char *written,
                               size_t data_bytes, void (*answer)(struct pending *))
{
    request.arrival_ns = clock_now_ns();
    const struct model_fault *fault = model_device_fault(device, &request);

    request.thread = fuse_req_ctx(call)->pid;
    request.fault = fault->kind;
    request.data_hash = written ? XXH3_64bits(written, request.length) : 0;
    struct model_request *logged = log_file_add(log_file, request);

    if (!logged) {
        fuse_reply_err(call, ENOBUFS);
        return NULL;
    }
    struct pending *pending = memory_resize(NULL, 1, sizeof *pending + data_bytes);

    *pending = (struct pending){ .call = call,
                                 .due_ns = model_device_admit(device, &request, fault),
                                 .request = logged,
                                 .fault = fault,
                                 .answer = answer };
    if (written)
        memcpy(pending->data, written, data_bytes);
    enqueue(pending);
    return pending;
}

/* Returns the time of the next reply. */
static uint64_t answer_all_due(void)
{
    struct pending *next = TAILQ_FIRST(&queue);

    while (next && next->due_ns <= clock_now_ns()) {
        struct pending *due = next;

        next = TAILQ_NEXT(due, link);
        TAILQ_REMOVE(&queue, due, link);
        due->answer(due);
        free(due);
    }
    return next ? next->due_ns : TIME_NEVER;
}

uint32_t session_open_flags(int flags)
{
    bool cached = device->model.cached && !(flags & O_DIRECT);

    return cached ? 0 : FOPEN_DIRECT_IO | FOPEN_PARALLEL_DIRECT_WRITES;
}

void session_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want |= connection->capable & (FUSE_CAP_ASYNC_DIO | FUSE_CAP_PARALLEL_DIROPS);
    /* The first would cost a getattr for each read; without the second O_TRUNC is a setattr. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ATOMIC_O_TRUNC);
    connection->max_write = MIB;
    connection->max_background = UINT16_MAX;
    connection->congestion_threshold = UINT16_MAX;
}

/* Signals are let in only while waiting, so that none is missed just before. */
static void serve(struct fuse_session *session)
{
    struct pollfd channel = { .fd = fuse_session_fd(session), .events = POLLIN };
    struct fuse_buf buffer = { 0 };
    sigset_t all, usual;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    fcntl(channel.fd, F_SETFL, O_NONBLOCK);
    while (!fuse_session_exited(session)) {
        uint64_t due_ns = answer_all_due();
        struct timespec delay = clock_timespec(due_ns - min_u64(due_ns, clock_now_ns()));

        if (ppoll(&channel, 1, due_ns == TIME_NEVER ? NULL : &delay, &usual) > 0 &&
            fuse_session_receive_buf(session, &buffer) > 0)
            fuse_session_process_buf(session, &buffer);
    }
    free(buffer.mem);
}

/* Replies should be on time on a busy machine too. A model with no service time has no need. */
static void ask_for_punctuality(const struct model *model)
{
    prctl(PR_SET_TIMERSLACK, 1);
    if (model->service_us || model->times[0].service_us)
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

bool session_run(struct model_device *timing, const struct fuse_lowlevel_ops *operations,
                 const char *name, const char *folder, const char *log_path, void (*ready)(void))
{
    char source[64];
    char *options[] = { "model", source, "-oallow_other" };
    struct fuse_args arguments = FUSE_ARGS_INIT(geteuid() == 0 ? 3 : 2, options);

    snprintf(source, sizeof source, "-ofsname=%s", name);
    device = timing;
    log_file = log_file_create(log_path);
    if (!log_file) {
        perror(log_path);
        return false;
    }
    struct fuse_session *session =
        fuse_session_new(&arguments, operations, sizeof *operations, NULL);

    fuse_opt_free_args(&arguments);
    if (!session)
        return false;
    bool mounted =
        fuse_set_signal_handlers(session) == 0 && fuse_session_mount(session, folder) == 0;

    if (mounted) {
        ask_for_punctuality(&device->model);
        ready();
        serve(session);
        fuse_session_unmount(session);
    }
    fuse_session_destroy(session);
    return mounted;
}
