/* Inside the models: the device (model_device.c) decides when and how a request ends, a server
 * (model_server.c, model_fs_server.c) speaks FUSE, and the journal (model_journal.c) is the log's
 * file. */
#pragma once
#include "base/rng.h"
#include "support/model.h"

#define MODEL_FILE_NAME "disk"

/* Mounts, calls `ready`, and serves until a signal or an unmount. False if it cannot start. */
typedef bool model_server(const struct model *model, const char *folder, const char *log_path,
                          void (*ready)(void));
model_server model_serve, model_fs_serve;

/* Runs a server as a child of the test. The result's path is the folder. */
struct model_disk model_launch(model_server *serve, const char *folder, const struct model *model);

/* A shared mapping, so that readers see each request at once, answered or not. */
struct journal {
    _Atomic uint64_t count;
    struct model_request requests[];
};

#define JOURNAL_CAPACITY (UINT64_C(1) << 24)

/* NULL with errno set on failure. The mapping lasts as long as the process. */
struct journal *journal_create(const char *path);
const struct journal *journal_open(const char *path);

/* NULL when the journal is full. */
struct model_request *journal_add(struct journal *journal, struct model_request request);

/* The times by which all that a cap has let through is paid for, at each of its two rates. */
struct cap_debt {
    double sustained_ns, burst_ns;
};

struct model_device {
    struct model model;
    uint64_t *channel_free_ns;
    uint64_t first_arrival_ns;
    uint64_t stalled_until_ns;
    struct cap_debt iops_debt, bytes_debt;
    uint64_t counted[MODEL_FAULTS];
    struct rng rng;
    int data_fd;
};

bool model_device_open(struct model_device *device, const struct model *model);

/* The fault that strikes this request, or one of the kind MODEL_HEALTHY. */
const struct model_fault *model_device_fault(struct model_device *device,
                                             const struct model_request *request);

/* Gives the request a channel, and returns the time of its reply. */
uint64_t model_device_admit(struct model_device *device, const struct model_request *request,
                            const struct model_fault *fault);

/* Carries the request out. Returns the bytes moved, or minus an error number. */
ssize_t model_device_perform(struct model_device *device, const struct model_request *request,
                             const struct model_fault *fault, char *data);
