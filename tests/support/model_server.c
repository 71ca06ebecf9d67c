/* The model disk as a FUSE file system of one file. A single thread takes requests as they come
 * and answers them from a queue ordered by time, so that depth 64 arrives as 64. */
#define FUSE_USE_VERSION 34
#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "support/model_server.h"

#ifndef FOPEN_PARALLEL_DIRECT_WRITES
#define FOPEN_PARALLEL_DIRECT_WRITES (1 << 6) /* Linux 6.2 */
#endif

enum { DISK_INODE = FUSE_ROOT_ID + 1, SECTOR_BYTES = 512, PAGE_BYTES = 4096 };
#define ATTRIBUTES_VALID_S 86400.0

struct pending {
    TAILQ_ENTRY(pending) link;
    fuse_req_t call;
    uint64_t due_ns;
    struct model_request *request;
    const struct model_fault *fault;
    char data[];
};

static TAILQ_HEAD(pending_queue, pending) queue = TAILQ_HEAD_INITIALIZER(queue);
static struct model_device device;
static struct journal *journal;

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

static void accept_request(fuse_req_t call, struct model_request request, const char *written)
{
    request.arrival_ns = clock_now_ns();
    const struct model_fault *fault = model_device_fault(&device, request.op, request.arrival_ns);

    request.thread = fuse_req_ctx(call)->pid;
    request.fault = fault->kind;
    request.data_hash = written ? XXH3_64bits(written, request.length) : 0;
    struct model_request *logged = journal_add(journal, request);

    if (!logged) {
        fuse_reply_err(call, ENOBUFS);
        return;
    }
    size_t data_bytes = request.op & (MODEL_READ | MODEL_WRITE) ? request.length : 0;
    struct pending *pending = memory_resize(NULL, 1, sizeof *pending + data_bytes);

    pending->call = call;
    pending->due_ns = model_device_admit(&device, &request, fault);
    pending->request = logged;
    pending->fault = fault;
    if (written)
        memcpy(pending->data, written, data_bytes);
    enqueue(pending);
}

static void answer(struct pending *pending)
{
    ssize_t moved = model_device_perform(&device, pending->request, pending->fault, pending->data);

    pending->request->reply_ns = clock_now_ns();
    if (moved >= 0 && pending->request->op == MODEL_READ)
        fuse_reply_buf(pending->call, pending->data, (size_t)moved);
    else if (moved >= 0 && pending->request->op == MODEL_WRITE)
        fuse_reply_write(pending->call, (size_t)moved);
    else
        fuse_reply_err(pending->call, (int)-moved);
}

/* Returns the time of the next reply. */
static uint64_t answer_all_due(void)
{
    struct pending *next = TAILQ_FIRST(&queue);

    while (next && next->due_ns <= clock_now_ns()) {
        struct pending *due = next;

        next = TAILQ_NEXT(due, link);
        TAILQ_REMOVE(&queue, due, link);
        answer(due);
        free(due);
    }
    return next ? next->due_ns : TIME_NEVER;
}

static struct model_request request_for(enum model_op op, off_t offset, size_t length,
                                        const struct fuse_file_info *file)
{
    return (struct model_request){ .op = op,
                                   .opened_ns = file->fh,
                                   .offset = (uint64_t)offset,
                                   .length = length,
                                   .open_flags = file->flags };
}

static void answer_off_the_record(fuse_req_t call, struct model_request request)
{
    struct pending *pending = memory_zeroed(1, sizeof *pending + request.length);

    pending->call = call;
    pending->request = &request;
    pending->fault = &(struct model_fault){ 0 };
    answer(pending);
    free(pending);
}

static void on_read(fuse_req_t call, fuse_ino_t inode, size_t length, off_t offset,
                    struct fuse_file_info *file)
{
    struct model_request request = request_for(MODEL_READ, offset, length, file);

    (void)inode;
    if (file->flags & O_NONBLOCK && !device.model.logs_probes)
        answer_off_the_record(call, request);
    else
        accept_request(call, request, NULL);
}

static void on_write(fuse_req_t call, fuse_ino_t inode, const char *data, size_t length,
                     off_t offset, struct fuse_file_info *file)
{
    (void)inode;
    accept_request(call, request_for(MODEL_WRITE, offset, length, file), data);
}

static void on_fsync(fuse_req_t call, fuse_ino_t inode, int data_only, struct fuse_file_info *file)
{
    (void)inode, (void)data_only;
    accept_request(call, request_for(MODEL_FLUSH, 0, 0, file), NULL);
}

static void on_fallocate(fuse_req_t call, fuse_ino_t inode, int mode, off_t offset, off_t length,
                         struct fuse_file_info *file)
{
    (void)inode;
    if (mode & FALLOC_FL_PUNCH_HOLE) {
        accept_request(call, request_for(MODEL_TRIM, offset, (size_t)length, file), NULL);
        return;
    }
    if (mode == 0)
        device.model.size_bytes = max_u64(device.model.size_bytes, (uint64_t)(offset + length));
    fuse_reply_err(call, mode & ~FALLOC_FL_KEEP_SIZE ? EOPNOTSUPP : 0);
}

static struct stat attributes_of(fuse_ino_t inode)
{
    uint64_t size_bytes = inode == DISK_INODE ? device.model.size_bytes : 0;

    return (struct stat){ .st_ino = inode,
                          .st_mode = inode == DISK_INODE ? S_IFREG | 0666 : S_IFDIR | 0755,
                          .st_nlink = 1,
                          .st_uid = getuid(),
                          .st_gid = getgid(),
                          .st_size = (off_t)size_bytes,
                          .st_blocks = (blkcnt_t)divide_up(size_bytes, SECTOR_BYTES),
                          .st_blksize = PAGE_BYTES };
}

static void on_getattr(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    struct stat attributes = attributes_of(inode);

    (void)file;
    fuse_reply_attr(call, &attributes, ATTRIBUTES_VALID_S);
}

static void on_setattr(fuse_req_t call, fuse_ino_t inode, struct stat *wanted, int fields,
                       struct fuse_file_info *file)
{
    if (fields & FUSE_SET_ATTR_SIZE) {
        if (ftruncate(device.data_fd, wanted->st_size) != 0) {
            fuse_reply_err(call, errno);
            return;
        }
        device.model.size_bytes = (uint64_t)wanted->st_size;
    }
    on_getattr(call, inode, file);
}

static void on_lookup(fuse_req_t call, fuse_ino_t parent, const char *name)
{
    struct fuse_entry_param entry = { .ino = DISK_INODE,
                                      .attr = attributes_of(DISK_INODE),
                                      .attr_timeout = ATTRIBUTES_VALID_S,
                                      .entry_timeout = ATTRIBUTES_VALID_S };

    (void)parent;
    if (strcmp(name, MODEL_FILE_NAME) == 0)
        fuse_reply_entry(call, &entry);
    else
        fuse_reply_err(call, ENOENT);
}

static void on_readdir(fuse_req_t call, fuse_ino_t inode, size_t room, off_t position,
                       struct fuse_file_info *file)
{
    struct stat attributes = attributes_of(DISK_INODE);
    char entry[64];
    size_t bytes = fuse_add_direntry(call, entry, sizeof entry, MODEL_FILE_NAME, &attributes, 1);

    (void)inode, (void)file;
    fuse_reply_buf(call, entry, position == 0 && bytes <= room ? bytes : 0);
}

/* The reply is built by hand, because libfuse 3.14 cannot ask for parallel writes. */
static void on_open(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    struct fuse_open_out reply = { .fh = clock_now_ns() };

    (void)inode;
    if (!device.model.cached || file->flags & O_DIRECT)
        reply.open_flags = FOPEN_DIRECT_IO | FOPEN_PARALLEL_DIRECT_WRITES;
    fuse_reply_buf(call, (const char *)&reply, sizeof reply);
}

static void on_statfs(fuse_req_t call, fuse_ino_t inode)
{
    fsblkcnt_t pages = 1024 * TIB / PAGE_BYTES;
    struct statvfs space = { .f_bsize = PAGE_BYTES,
                             .f_frsize = PAGE_BYTES,
                             .f_blocks = pages,
                             .f_bfree = pages,
                             .f_bavail = pages,
                             .f_namemax = 255 };

    (void)inode;
    fuse_reply_statfs(call, &space);
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want |= connection->capable & FUSE_CAP_ASYNC_DIO;
    /* The first would cost a getattr for each read; without the second O_TRUNC is a setattr. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ATOMIC_O_TRUNC);
    connection->max_write = MIB;
    connection->max_background = UINT16_MAX;
    connection->congestion_threshold = UINT16_MAX;
}

static const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .readdir = on_readdir,
    .statfs = on_statfs,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .fsync = on_fsync,
    .fallocate = on_fallocate,
};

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

/* Replies should be on time on a busy machine too. A disk with no service time has no need. */
static void ask_for_punctuality(const struct model *model)
{
    prctl(PR_SET_TIMERSLACK, 1);
    if (model->service_us)
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

bool model_serve(const struct model *model, const char *folder, const char *log_path,
                 void (*ready)(void))
{
    char *options[] = { "model-disk", "-ofsname=model-disk", "-oallow_other" };
    struct fuse_args arguments = FUSE_ARGS_INIT(geteuid() == 0 ? 3 : 2, options);

    journal = journal_create(log_path);
    if (!journal || !model_device_open(&device, model)) {
        perror(log_path);
        return false;
    }
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, NULL);

    fuse_opt_free_args(&arguments);
    if (!session)
        return false;
    bool mounted =
        fuse_set_signal_handlers(session) == 0 && fuse_session_mount(session, folder) == 0;

    if (mounted) {
        ask_for_punctuality(model);
        ready();
        serve(session);
        fuse_session_unmount(session);
    }
    fuse_session_destroy(session);
    return mounted;
}
