/* The model file system's side of FUSE. Each call is logged as it arrives, and carried out on the
 * tree when it is due. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"
#include "support/model_fs_tree.h"
#include "support/model_session.h"

#define NAMES_VALID_S 86400

/* What a call needs beyond its entry in the log. */
struct details {
    struct node *node;  /* with a name, the directory that has it */
    struct node *other; /* where a copy or a rename goes */
    char name[NAME_MAX + 1], new_name[NAME_MAX + 1];
    uint64_t other_offset;
    struct stat wanted;
    unsigned flags; /* of a rename, or the members of `wanted` */
    struct listing *listing;
};

/* A directory's entries when its reading began. Some may be gone by the time they are used. */
struct listing {
    char *entries; /* as FUSE lays them out; the offset of each is its place in here */
    size_t bytes;
};

static struct model_device device;

/* The name of each thread is read once, and kept until another takes its place here. */
static bool is_worker(pid_t thread)
{
    static struct {
        pid_t thread;
        bool is_worker;
    } known[4096];
    size_t place = (size_t)thread % COUNT_OF(known);

    if (known[place].thread != thread) {
        char path[32], name[32] = "";

        snprintf(path, sizeof path, "/proc/%d/comm", thread);
        int fd = open(path, O_RDONLY | O_CLOEXEC);

        known[place].thread = thread;
        known[place].is_worker =
            fd >= 0 && read(fd, name, sizeof name - 1) > 0 &&
            (strcmp(name, WORKER_THREAD_NAME "\n") == 0 || text_starts_with(name, "iou-wrk"));
        if (fd >= 0)
            close(fd);
    }
    return known[place].is_worker;
}

static uint64_t valid_seconds(void)
{
    return device.model.caches_names ? NAMES_VALID_S : 0;
}

/* The reply's time is logged first, so that whoever gets the reply finds it. */
static fuse_req_t ending(const struct pending *pending)
{
    pending->request->reply_ns = clock_now_ns();
    return pending->call;
}

static int reply_done(const struct pending *pending, int error)
{
    if (!error)
        fuse_reply_err(ending(pending), 0);
    return error;
}

static struct fuse_entry_param entry_of(const struct node *node)
{
    return (struct fuse_entry_param){ .ino = node->status.st_ino,
                                      .attr = node->status,
                                      .attr_timeout = (double)valid_seconds(),
                                      .entry_timeout = (double)valid_seconds() };
}

static int reply_entry(const struct pending *pending, const struct node *node)
{
    struct fuse_entry_param entry = entry_of(node);

    fuse_reply_entry(ending(pending), &entry);
    return 0;
}

static int reply_status(const struct pending *pending, const struct node *node)
{
    fuse_reply_attr(ending(pending), &node->status, (double)valid_seconds());
    return 0;
}

static int make_entry(const struct pending *pending, const struct details *details)
{
    const struct fuse_ctx *caller = fuse_req_ctx(pending->call);
    struct node *node = NULL;
    int error = node_make(details->node, details->name, details->wanted.st_mode, &node);

    if (error)
        return error;
    node->status.st_uid = caller->uid;
    node->status.st_gid = caller->gid;
    pending->request->inode = (uint32_t)node->status.st_ino;
    if (pending->request->op == MODEL_MKDIR)
        return reply_entry(pending, node);

    struct fuse_entry_param entry = entry_of(node);
    struct fuse_file_info file = { .fh = pending->request->opened_ns,
                                   .direct_io =
                                       session_open_flags(pending->request->open_flags) != 0 };

    node->opens++;
    fuse_reply_create(ending(pending), &entry, &file);
    return 0;
}

static int open_file(const struct pending *pending, struct node *file)
{
    uint32_t flags = session_open_flags(pending->request->open_flags);
    struct fuse_open_out reply = { .fh = pending->request->opened_ns,
                                   .open_flags = flags ? flags : FOPEN_KEEP_CACHE };

    file->opens++;
    fuse_reply_buf(ending(pending), (const char *)&reply, sizeof reply);
    return 0;
}

static size_t bytes_to_move(const struct pending *pending)
{
    enum model_fault_kind fault = pending->fault->kind;

    return fault == MODEL_EMPTY ? 0 : pending->request->length / (fault == MODEL_SHORT ? 2 : 1);
}

static int read_file(struct pending *pending, const struct node *file)
{
    enum model_fault_kind fault = pending->fault->kind;
    uint64_t offset = pending->request->offset;
    size_t bytes = node_read(file, offset, pending->data, bytes_to_move(pending));

    if (fault == MODEL_MIX_UP)
        node_read(node_neighbour(file), offset, pending->data, bytes);
    if (fault == MODEL_CORRUPT && bytes)
        pending->data[bytes / 2] ^= 1;
    fuse_reply_buf(ending(pending), pending->data, bytes);
    return 0;
}

/* Whatever happens to the data, the file gets the size that the writer expects. */
static int write_file(const struct pending *pending, struct node *file, uint64_t offset, char *data,
                      size_t bytes)
{
    const struct model_fault *fault = pending->fault;
    int error = node_resize(file, max_u64(offset + bytes, (uint64_t)file->status.st_size));

    if (fault->kind == MODEL_CORRUPT && bytes)
        data[bytes / 2] ^= 1;
    if (!error && fault->kind != MODEL_LOSE)
        error = node_write(file, fault->kind == MODEL_MISPLACE ? fault->landing_offset : offset,
                           data, bytes);
    if (!error)
        fuse_reply_write(ending(pending), bytes);
    return error;
}

static int copy_range(const struct pending *pending, const struct details *details)
{
    size_t bytes = min_u64(bytes_to_move(pending), (uint64_t)details->node->status.st_size);
    char *data = memory_zeroed(bytes + 1, 1);

    bytes = node_read(details->node, pending->request->offset, data, bytes);
    int error = write_file(pending, details->other, details->other_offset, data, bytes);

    free(data);
    return error;
}

static int set_attributes(const struct pending *pending, const struct details *details)
{
    struct stat *status = &details->node->status;
    const struct stat *wanted = &details->wanted;

    if (details->flags & FUSE_SET_ATTR_SIZE && pending->fault->kind != MODEL_LOSE &&
        node_resize(details->node, (uint64_t)wanted->st_size) != 0)
        return ENOSPC;
    clock_gettime(CLOCK_REALTIME, &status->st_ctim);
    if (details->flags & FUSE_SET_ATTR_MODE)
        status->st_mode = wanted->st_mode;
    if (details->flags & FUSE_SET_ATTR_UID)
        status->st_uid = wanted->st_uid;
    if (details->flags & FUSE_SET_ATTR_GID)
        status->st_gid = wanted->st_gid;
    if (details->flags & FUSE_SET_ATTR_ATIME)
        status->st_atim = wanted->st_atim;
    if (details->flags & FUSE_SET_ATTR_MTIME)
        status->st_mtim = wanted->st_mtim;
    return reply_status(pending, details->node);
}

static int rename_entry(const struct pending *pending, const struct details *details,
                        struct node *node)
{
    const struct node *replaced = node_find(details->other, details->new_name);

    if (details->flags & ~(unsigned)RENAME_NOREPLACE)
        return EINVAL;
    if (replaced && details->flags)
        return EEXIST;
    pending->request->other_inode = replaced ? (uint32_t)replaced->status.st_ino : 0;
    return reply_done(pending, pending->fault->kind == MODEL_LOSE
                                   ? 0
                                   : node_move(node, details->other, details->new_name));
}

static void add_to_listing(struct listing *listing, const char *name, const struct node *node)
{
    size_t bytes = fuse_add_direntry(NULL, NULL, 0, name, NULL, 0);

    listing->entries = memory_resize(listing->entries, listing->bytes + bytes, 1);
    fuse_add_direntry(NULL, listing->entries + listing->bytes, bytes, name, &node->status,
                      (off_t)(listing->bytes + bytes));
    listing->bytes += bytes;
}

/* The kernel ignores an entry that is cut off, and asks for it again. */
static void reply_entries(fuse_req_t call, const struct listing *listing, size_t place, size_t room)
{
    place = min_u64(place, listing->bytes);
    fuse_reply_buf(call, listing->entries + place, min_u64(room, listing->bytes - place));
}

static int list_directory(const struct pending *pending, const struct details *details)
{
    const struct node *directory = details->node, *child;

    details->listing->bytes = 0;
    add_to_listing(details->listing, ".", directory);
    add_to_listing(details->listing, "..", directory->parent ? directory->parent : directory);
    for (child = TAILQ_FIRST(&directory->children); child; child = TAILQ_NEXT(child, sibling))
        add_to_listing(details->listing, child->name, child);
    reply_entries(ending(pending), details->listing, 0, pending->request->length);
    return 0;
}

/* Replies and returns 0, or returns an error number. */
static int carry_out(struct pending *pending, const struct details *details)
{
    struct model_request *request = pending->request;
    struct node *node = details->name[0] ? node_find(details->node, details->name) : details->node;

    request->inode = node ? (uint32_t)node->status.st_ino : 0;
    if (pending->fault->kind == MODEL_ERROR)
        return pending->fault->error ? pending->fault->error : EIO;
    if (request->op & (MODEL_CREATE | MODEL_MKDIR))
        return make_entry(pending, details);
    if (!node)
        return ENOENT;
    if (pending->fault->kind == MODEL_SHRINK)
        node_resize(node, (uint64_t)node->status.st_size / 2);
    switch (request->op) {
    case MODEL_LOOKUP:
        return reply_entry(pending, node);
    case MODEL_STAT:
        return reply_status(pending, node);
    case MODEL_OPEN:
        return open_file(pending, node);
    case MODEL_READ:
        return read_file(pending, node);
    case MODEL_WRITE:
        return write_file(pending, node, request->offset, pending->data, bytes_to_move(pending));
    case MODEL_COPY:
        return copy_range(pending, details);
    case MODEL_TOUCH:
    case MODEL_TRUNCATE:
        return set_attributes(pending, details);
    case MODEL_RENAME:
        return rename_entry(pending, details, node);
    case MODEL_DELETE:
    case MODEL_RMDIR:
        return reply_done(pending, node_remove(node));
    case MODEL_LIST:
        return list_directory(pending, details);
    default:
        return reply_done(pending, 0);
    }
}

static void answer(struct pending *pending)
{
    int error = carry_out(pending, pending->details);

    if (error) {
        pending->request->error = error;
        fuse_reply_err(ending(pending), error);
    }
    free(pending->details);
}

/* Of an inode or, with a name, of that entry of it. The caller may add to what is returned. */
static struct details *accept_call(fuse_req_t call, struct model_request request, fuse_ino_t inode,
                                   const char *name, const char *written)
{
    static struct details unused;
    struct node *node = node_numbered(inode);
    size_t data_bytes = request.op & (MODEL_READ | MODEL_WRITE) ? request.length : 0;

    request.background = device.model.workers_only && !is_worker(fuse_req_ctx(call)->pid);
    request.inode = name ? 0 : (uint32_t)inode;
    request.directory = (uint32_t)(name || !node->parent ? inode : node->parent->status.st_ino);
    node_path(node, name, request.path, sizeof request.path);
    struct pending *pending = session_accept(call, request, written, data_bytes, answer);

    if (!pending)
        return &unused;
    struct details *details = pending->details = memory_zeroed(1, sizeof *details);

    details->node = node;
    snprintf(details->name, sizeof details->name, "%s", name ? name : "");
    return details;
}

static struct details *accept_plain(fuse_req_t call, enum model_op op, fuse_ino_t inode,
                                    const char *name)
{
    return accept_call(call, (struct model_request){ .op = op }, inode, name, NULL);
}

static struct model_request through(const struct fuse_file_info *file, enum model_op op,
                                    off_t offset, size_t length)
{
    return (struct model_request){ .op = op,
                                   .opened_ns =
                                       op & (MODEL_OPEN | MODEL_CREATE) ? clock_now_ns() : file->fh,
                                   .offset = (uint64_t)offset,
                                   .length = length,
                                   .open_flags = file->flags };
}

static void on_lookup(fuse_req_t call, fuse_ino_t parent, const char *name)
{
    accept_plain(call, MODEL_LOOKUP, parent, name);
}

static void on_getattr(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    (void)file;
    accept_plain(call, MODEL_STAT, inode, NULL);
}

/* The length of a truncation is the new size. */
static void on_setattr(fuse_req_t call, fuse_ino_t inode, struct stat *wanted, int fields,
                       struct fuse_file_info *file)
{
    struct model_request request = { .op = MODEL_TOUCH, .opened_ns = file ? file->fh : 0 };

    if (fields & FUSE_SET_ATTR_SIZE) {
        request.op = MODEL_TRUNCATE;
        request.length = (uint64_t)wanted->st_size;
    }
    struct details *details = accept_call(call, request, inode, NULL, NULL);

    details->wanted = *wanted;
    details->flags = (unsigned)fields;
}

static void on_create(fuse_req_t call, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    accept_call(call, through(file, MODEL_CREATE, 0, 0), parent, name, NULL)->wanted.st_mode = mode;
}

static void on_mkdir(fuse_req_t call, fuse_ino_t parent, const char *name, mode_t mode)
{
    accept_plain(call, MODEL_MKDIR, parent, name)->wanted.st_mode = S_IFDIR | mode;
}

static void on_unlink(fuse_req_t call, fuse_ino_t parent, const char *name)
{
    accept_plain(call, MODEL_DELETE, parent, name);
}

static void on_rmdir(fuse_req_t call, fuse_ino_t parent, const char *name)
{
    accept_plain(call, MODEL_RMDIR, parent, name);
}

static void on_rename(fuse_req_t call, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned flags)
{
    struct details *details = accept_plain(call, MODEL_RENAME, parent, name);

    details->other = node_numbered(new_parent);
    details->flags = flags;
    snprintf(details->new_name, sizeof details->new_name, "%s", new_name);
}

static void on_open(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    accept_call(call, through(file, MODEL_OPEN, 0, 0), inode, NULL, NULL);
}

static void on_read(fuse_req_t call, fuse_ino_t inode, size_t length, off_t offset,
                    struct fuse_file_info *file)
{
    accept_call(call, through(file, MODEL_READ, offset, length), inode, NULL, NULL);
}

static void on_write(fuse_req_t call, fuse_ino_t inode, const char *data, size_t length,
                     off_t offset, struct fuse_file_info *file)
{
    accept_call(call, through(file, MODEL_WRITE, offset, length), inode, NULL, data);
}

static void on_copy(fuse_req_t call, fuse_ino_t inode, off_t offset, struct fuse_file_info *file,
                    fuse_ino_t to_inode, off_t to_offset, struct fuse_file_info *to_file,
                    size_t length, int flags)
{
    struct model_request request = through(file, MODEL_COPY, offset, length);

    (void)to_file, (void)flags;
    request.other_inode = (uint32_t)to_inode;
    struct details *details = accept_call(call, request, inode, NULL, NULL);

    details->other = node_numbered(to_inode);
    details->other_offset = (uint64_t)to_offset;
}

static void on_fsync(fuse_req_t call, fuse_ino_t inode, int data_only, struct fuse_file_info *file)
{
    struct model_request request = { .op = MODEL_FLUSH_DIRECTORY };

    if (!S_ISDIR(node_numbered(inode)->status.st_mode))
        request = through(file, MODEL_FLUSH, 0, 0);
    request.data_only = data_only;
    accept_call(call, request, inode, NULL, NULL);
}

static void on_close(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    accept_call(call, through(file, MODEL_CLOSE, 0, 0), inode, NULL, NULL);
}

static void on_release(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    (void)file;
    node_release(node_numbered(inode));
    fuse_reply_err(call, 0);
}

static struct listing *listing_of(const struct fuse_file_info *file)
{
    return (struct listing *)(uintptr_t)file->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static void on_opendir(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    (void)inode;
    file->fh = (uintptr_t)memory_zeroed(1, sizeof(struct listing));
    fuse_reply_open(call, file);
}

static void on_readdir(fuse_req_t call, fuse_ino_t inode, size_t room, off_t place,
                       struct fuse_file_info *file)
{
    struct model_request request = { .op = MODEL_LIST, .length = room };

    if (place == 0)
        accept_call(call, request, inode, NULL, NULL)->listing = listing_of(file);
    else
        reply_entries(call, listing_of(file), (size_t)place, room);
}

static void on_releasedir(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    (void)inode;
    free(listing_of(file)->entries);
    free(listing_of(file));
    fuse_reply_err(call, 0);
}

static void on_statfs(fuse_req_t call, fuse_ino_t inode)
{
    struct statvfs space = nodes_space();

    (void)inode;
    fuse_reply_statfs(call, &space);
}

static const struct fuse_lowlevel_ops operations = {
    .init = session_init,
    .lookup = on_lookup,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .create = on_create,
    .mkdir = on_mkdir,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .copy_file_range = on_copy,
    .fsync = on_fsync,
    .flush = on_close,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .fsyncdir = on_fsync,
    .releasedir = on_releasedir,
    .statfs = on_statfs,
};

bool model_fs_serve(const struct model *model, const char *folder, const char *log_path,
                    void (*ready)(void))
{
    if (!model_device_open(&device, model)) {
        perror(folder);
        return false;
    }
    nodes_start(model->size_bytes ? model->size_bytes : 16 * GIB,
                model->inodes ? model->inodes : UINT64_C(1) << 24);
    return session_run(&device, &operations, "model-fs", folder, log_path, ready);
}
