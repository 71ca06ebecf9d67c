/* The model disk as a FUSE file system of one file. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "support/model_session.h"

enum { DISK_INODE = FUSE_ROOT_ID + 1, SECTOR_BYTES = 512, PAGE_BYTES = 4096 };
#define ATTRIBUTES_VALID_S 86400.0

static struct model_device device;

static ssize_t perform_behind_cache(struct pending *pending)
{
    struct model_request *request = pending->request;

    request->was_cut_off = cache_is_dead(device.cache, request, pending->data, device.data_fd);
    if (request->was_cut_off)
        return -EIO;

    ssize_t moved = model_device_perform(&device, request, pending->fault, pending->data);

    if (request->op == MODEL_WRITE && moved > 0)
        cache_take_write(device.cache, request, (size_t)moved, device.data_fd);
    else if (request->op == MODEL_FLUSH && moved == 0)
        cache_flush(device.cache, request);
    return moved;
}

static void answer(struct pending *pending)
{
    ssize_t moved = device.cache ? perform_behind_cache(pending)
                                 : model_device_perform(&device, pending->request, pending->fault,
                                                        pending->data);

    pending->request->reply_ns = clock_now_ns();
    if (moved >= 0 && pending->request->op == MODEL_READ)
        fuse_reply_buf(pending->call, pending->data, (size_t)moved);
    else if (moved >= 0 && pending->request->op == MODEL_WRITE)
        fuse_reply_write(pending->call, (size_t)moved);
    else
        fuse_reply_err(pending->call, (int)-moved);
}

static void accept_request(fuse_req_t call, struct model_request request, const char *written)
{
    size_t data_bytes = request.op & (MODEL_READ | MODEL_WRITE) ? request.length : 0;

    session_accept(call, request, written, data_bytes, answer);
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

static void on_open(fuse_req_t call, fuse_ino_t inode, struct fuse_file_info *file)
{
    struct fuse_open_out reply = { .fh = clock_now_ns(),
                                   .open_flags = session_open_flags(file->flags) };

    (void)inode;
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

static const struct fuse_lowlevel_ops operations = {
    .init = session_init,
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

bool model_serve(const struct model *model, const char *folder, const char *log_path,
                 void (*ready)(void))
{
    if (!model_device_open(&device, model)) {
        perror(folder);
        return false;
    }
    return session_run(&device, &operations, "model-disk", folder, log_path, ready);
}
