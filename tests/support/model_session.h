/* A model's FUSE session; a process has one. A single thread takes requests as they come and
 * answers them from a queue ordered by time, so that depth 64 arrives as 64. */
#pragma once
#define FUSE_USE_VERSION 34
#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <sys/queue.h>

#include "support/model_server.h"

struct pending {
    TAILQ_ENTRY(pending) link;
    fuse_req_t call;
    uint64_t due_ns;
    struct model_request *request; /* in the log */
    const struct model_fault *fault;
    void (*answer)(struct pending *pending); /* carries it out and replies */
    void *details;                           /* the server's own */
    char data[];
};

/* Logs the request, and has it answered when it is due. Its `data` has room for `data_bytes`, and
 * holds `written` unless that is NULL. Returns NULL, and fails the call, if the log is full. */
struct pending *session_accept(fuse_req_t call, struct model_request request, const char *written,
                               size_t data_bytes, void (*answer)(struct pending *));

/* For the reply to an open with these flags. The servers build that reply by hand, because libfuse
 * 3.14 cannot ask for parallel writes. */
uint32_t session_open_flags(int flags);

void session_init(void *context, struct fuse_conn_info *connection);

/* As a model_server. `name` is the source in the table of mounts. */
bool session_run(struct model_device *timing, const struct fuse_lowlevel_ops *operations,
                 const char *name, const char *folder, const char *log_path, void (*ready)(void));
