/* The models' channels, service times, caps and faults, and the disk's stored data. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "support/model_server.h"

bool model_device_open(struct model_device *device, const struct model *model)
{
    *device = (struct model_device){
        .model = *model,
        .channel_free_ns = memory_zeroed(max_u64(model->channels, 1), sizeof(uint64_t)),
        .rng = rng_seeded(0),
        .data_fd = memfd_create("model-disk", MFD_CLOEXEC),
    };
    if (!device->model.size_bytes)
        device->model.size_bytes = 64 * MIB;
    if (model->cache.writes > 0) {
        device->cache = cache_open(&model->cache);
        device->model.stores_data = true;
    }
    return device->data_fd >= 0;
}

static bool in_period(const struct model_fault *fault, uint64_t elapsed_ns)
{
    return elapsed_ns >= fault->from_ms * NS_PER_MS &&
           (!fault->until_ms || elapsed_ns < fault->until_ms * NS_PER_MS);
}

static bool concerns(const struct model_fault *fault, const struct model_request *request)
{
    return request->op & (fault->ops ? fault->ops : ~(unsigned)MODEL_LOOKUP) &&
           fault->in_background == request->background &&
           (!fault->path_part || strstr(request->path, fault->path_part));
}

const struct model_fault *model_device_fault(struct model_device *device,
                                             const struct model_request *request)
{
    static const struct model_fault healthy = { .kind = MODEL_HEALTHY };
    const struct model_fault *struck = &healthy;

    if (!device->first_arrival_ns && !request->background)
        device->first_arrival_ns = request->arrival_ns;
    uint64_t elapsed_ns =
        device->first_arrival_ns ? request->arrival_ns - device->first_arrival_ns : 0;

    for (size_t i = 0; i < MODEL_FAULTS; i++) {
        const struct model_fault *fault = &device->model.faults[i];

        if (fault->kind == MODEL_HEALTHY || !concerns(fault, request) ||
            !in_period(fault, elapsed_ns))
            continue;
        uint64_t number = ++device->counted[i], first = max_u64(fault->nth, 1);

        if (struck == &healthy && number >= first && number - first < max_u64(fault->count, 1))
            struck = fault;
    }
    return struck;
}

static uint64_t *first_free_channel(const struct model_device *device)
{
    uint64_t *first = device->channel_free_ns;

    for (unsigned i = 1; i < device->model.channels; i++)
        if (device->channel_free_ns[i] < *first)
            first = &device->channel_free_ns[i];
    return first;
}

static const struct model_time *own_time(const struct model *model, enum model_op op)
{
    for (size_t i = 0; i < MODEL_TIMES; i++)
        if (model->times[i].ops & op)
            return &model->times[i];
    return NULL;
}

static double cap_opens_ns(const struct model_cap *cap, const struct cap_debt *debt)
{
    if (!cap->per_second)
        return 0;
    return fmax(debt->sustained_ns - 1e9 * (double)cap->allowance / (double)cap->per_second,
                debt->burst_ns);
}

static void cap_charge(const struct model_cap *cap, struct cap_debt *debt, double now_ns,
                       uint64_t amount)
{
    if (cap->per_second)
        debt->sustained_ns =
            fmax(debt->sustained_ns, now_ns) + 1e9 * (double)amount / (double)cap->per_second;
    if (cap->burst_per_second)
        debt->burst_ns = now_ns + 1e9 * (double)amount / (double)cap->burst_per_second;
}

/* When the caps let a request through. */
static uint64_t pass_caps(struct model_device *device, const struct model_request *request)
{
    const struct model *model = &device->model;

    if (!(request->op & (MODEL_READ | MODEL_WRITE)))
        return request->arrival_ns;

    double now_ns = fmax((double)request->arrival_ns,
                         fmax(cap_opens_ns(&model->iops_cap, &device->iops_debt),
                              cap_opens_ns(&model->bytes_cap, &device->bytes_debt)));

    cap_charge(&model->iops_cap, &device->iops_debt, now_ns, 1);
    cap_charge(&model->bytes_cap, &device->bytes_debt, now_ns, request->length);
    return max_u64((uint64_t)now_ns, request->arrival_ns);
}

uint64_t model_device_admit(struct model_device *device, const struct model_request *request,
                            const struct model_fault *fault)
{
    const struct model *model = &device->model;
    uint64_t *channel = first_free_channel(device);
    uint64_t arrival_ns = request->arrival_ns;
    const struct model_time *own = own_time(model, request->op);
    bool is_free =
        request->background || (own ? own->service_us == 0 : request->op == MODEL_LOOKUP);

    if (fault->kind == MODEL_HANG)
        return TIME_NEVER;
    if (is_free && fault->kind != MODEL_STALL && fault->kind != MODEL_SLOW)
        return arrival_ns;
    if (fault->kind == MODEL_STALL)
        device->stalled_until_ns =
            max_u64(device->stalled_until_ns, arrival_ns + fault->stall_ms * NS_PER_MS);
    unsigned service_us = fault->kind == MODEL_SLOW ? fault->slow_us
                          : own                     ? own->service_us
                                                    : model->service_us;

    if (request->op & (MODEL_FLUSH | MODEL_FLUSH_DIRECTORY) ||
        (request->op == MODEL_WRITE && request->open_flags & O_DSYNC))
        service_us += model->durable_us;
    uint64_t start_ns =
        max_u64(max_u64(pass_caps(device, request), device->stalled_until_ns), *channel);
    uint64_t end_ns = start_ns + service_us * NS_PER_US +
                      rng_below(&device->rng, model->jitter_us * NS_PER_US + 1);

    if (model->channels)
        *channel = end_ns;
    return end_ns;
}

static ssize_t load(const struct model_device *device, uint64_t offset, size_t bytes, char *data,
                    const struct model_fault *fault)
{
    uint64_t size_bytes = device->model.size_bytes;

    bytes = min_u64(bytes, size_bytes - min_u64(offset, size_bytes));
    memset(data, 0, bytes);
    if (device->model.stores_data && pread(device->data_fd, data, bytes, (off_t)offset) < 0)
        return -errno;
    if (fault->kind == MODEL_CORRUPT && bytes > 0)
        data[bytes / 2] ^= 1;
    return (ssize_t)bytes;
}

static ssize_t store(struct model_device *device, uint64_t offset, size_t bytes, char *data,
                     const struct model_fault *fault)
{
    device->model.size_bytes = max_u64(device->model.size_bytes, offset + bytes);
    if (!device->model.stores_data || fault->kind == MODEL_LOSE)
        return (ssize_t)bytes;
    if (fault->kind == MODEL_MISPLACE)
        offset = fault->landing_offset;
    if (fault->kind == MODEL_CORRUPT)
        data[bytes / 2] ^= 1;
    ssize_t written = pwrite(device->data_fd, data, bytes, (off_t)offset);

    return written < 0 ? -errno : written;
}

static ssize_t punch(const struct model_device *device, uint64_t offset, uint64_t bytes)
{
    int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;

    return fallocate(device->data_fd, mode, (off_t)offset, (off_t)bytes) == 0 ? 0 : -errno;
}

ssize_t model_device_perform(struct model_device *device, const struct model_request *request,
                             const struct model_fault *fault, char *data)
{
    size_t bytes = request->length;

    if (fault->kind == MODEL_ERROR)
        return fault->error ? -fault->error : -EIO;
    if (fault->kind == MODEL_EMPTY)
        return 0;
    if (fault->kind == MODEL_SHORT)
        bytes /= 2;
    switch (request->op) {
    case MODEL_READ:
        return load(device, request->offset, bytes, data, fault);
    case MODEL_WRITE:
        return store(device, request->offset, bytes, data, fault);
    case MODEL_TRIM:
        return punch(device, request->offset, bytes);
    default:
        return 0;
    }
}
