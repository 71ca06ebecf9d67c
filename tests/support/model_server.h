/* Inside the models: the device (model_device.c) decides when and how a request ends, a server
 * (model_server.c, model_fs_server.c) speaks FUSE, and model_log_file.c keeps the log. */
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
struct log_file {
    _Atomic uint64_t count;
    struct model_request requests[];
};

#define LOG_FILE_CAPACITY (UINT64_C(1) << 24)

/* NULL with errno set on failure. The mapping lasts as long as the process. */
struct log_file *log_file_create(const char *path);
const struct log_file *log_file_open(const char *path);

/* NULL when the log is full. */
struct model_request *log_file_add(struct log_file *log_file, struct model_request request);

/* The times by which all that a cap has let through is paid for, at each of its two rates. */
struct cap_debt {
    double sustained_ns, burst_ns;
};

/* The cache (model_cache.c). `data_fd` holds what reads see. */
struct cache_state *cache_open(const struct model_cache *spec);

/* Before a request is carried out: whether it fails for a cut, which this may bring about. */
bool cache_is_dead(struct cache_state *cache, struct model_request *request, const char *data,
                   int data_fd);

/* After these bytes of a write have been stored. */
void cache_take_write(struct cache_state *cache, struct model_request *request, size_t bytes,
                      int data_fd);
void cache_flush(struct cache_state *cache, const struct model_request *flush);

struct model_device {
    struct model model;
    uint64_t *channel_free_ns;
    uint64_t first_arrival_ns;
    uint64_t stalled_until_ns;
    struct cap_debt iops_debt, bytes_debt;
    uint64_t counted[MODEL_FAULTS];
    struct rng rng;
    int data_fd;
    struct cache_state *cache; /* or NULL */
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
