#include "workload/files/read_back.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/memory.h"
#include "workload/files/result.h"

struct reader {
    struct files_read_back *read_back;
    const struct population *population;
    uint32_t index;
    uint64_t size_bytes;
    uint64_t read_token;
    struct file_call call; /* its descriptor is -1 while no file is open */
    char name[SET_NAME_BYTES];
};

static void *open_reader(const struct workload *workload, const struct lane_setup *setup)
{
    struct reader reader = { (struct files_read_back *)workload, .call.fd = -1 };

    (void)setup;
    return memory_copy(&reader, 1, sizeof reader);
}

/* Every call counts as a read, so that its failure is an error of one. */
static void issue(struct reader *reader, struct work *work, enum file_action action, uint64_t bytes)
{
    reader->call.action = action;
    reader->call.buffer = work->buffer;
    reader->call.bytes = bytes;
    work->op = 0;
    work->request.call = &reader->call;
    work->request.bytes = (uint32_t)bytes;
}

static bool take_written_file(struct reader *reader)
{
    struct files_read_back *read_back = reader->read_back;

    for (uint64_t place;
         (place = atomic_fetch_add(&read_back->next_entry, 1)) < read_back->entry_count;) {
        for (reader->population = read_back->files->populations; place >= reader->population->count;
             reader->population++)
            place -= reader->population->count;
        reader->index = reader->population->first + (uint32_t)place;
        if (entry_is_written_file(&reader->population->entries[place]))
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the types */
static enum next next_file(void *lane, struct work *work, uint64_t *when_ns)
{
    struct reader *reader = lane;

    (void)when_ns;
    if (!take_written_file(reader))
        return NEXT_END;
    reader->size_bytes =
        atomic_load(&population_entry(reader->population, reader->index)->size_bytes);
    reader->call.directory = population_directory(reader->population, reader->index);
    reader->call.name = population_name(reader->population, reader->index, reader->name);
    reader->call.flags = O_RDONLY | (reader->read_back->files->open_flags & O_DIRECT);
    reader->call.offset = 0;
    issue(reader, work, FILE_OPEN, 0);
    return NEXT_READY;
}

static void read_on(struct reader *reader, struct work *work)
{
    uint64_t offset = reader->call.offset;
    uint64_t bytes = min_u64(reader->size_bytes - offset, reader->read_back->base.request_bytes);

    issue(reader, work, bytes > 0 ? FILE_READ : FILE_STAT, bytes);
    reader->read_token =
        stamps_begin_read(population_stamps(reader->population, reader->index), offset, bytes);
}

static enum step call_done(void *lane, struct work *work, struct completion *completion)
{
    struct reader *reader = lane;
    struct file_call *call = &reader->call;
    int32_t result = completion->result;

    if (call->action == FILE_CLOSE && result != -ECANCELED)
        call->fd = -1;
    if (result == -ENOENT && call->action == FILE_OPEN &&
        entry_is_in_doubt(population_entry(reader->population, reader->index), DOUBT_OF_NAME))
        return STEP_FINISHED;
    if (result < 0 || (result == 0 && call->action == FILE_READ))
        return result_failed(reader->population, reader->index, call, completion);
    if (call->action == FILE_CLOSE)
        return STEP_FINISHED;
    if (call->action == FILE_STAT) {
        if (result_of_stat(reader->population, reader->index, call, completion) != STEP_FINISHED)
            return STEP_WRONG_DATA;
        issue(reader, work, FILE_CLOSE, 0);
        return STEP_FOLLOW_UP;
    }
    if (call->action == FILE_OPEN) {
        call->fd = result;
        issue(reader, work, FILE_EVICT, 0);
        return STEP_FOLLOW_UP;
    }
    if (call->action == FILE_READ &&
        result_of_read(reader->population, reader->index, call, reader->read_token, completion) !=
            STEP_FINISHED)
        return STEP_WRONG_DATA;
    call->offset += (uint64_t)result;
    read_on(reader, work);
    return STEP_FOLLOW_UP;
}

static bool close_file(void *lane, struct work *work)
{
    struct reader *reader = lane;

    if (reader->call.fd < 0 || !reader->population)
        return false;
    reader->population = NULL;
    issue(reader, work, FILE_CLOSE, 0);
    return true;
}

static uint64_t entries_left(const struct workload *workload)
{
    const struct files_read_back *read_back = (const struct files_read_back *)workload;

    return read_back->entry_count -
           min_u64(atomic_load(&read_back->next_entry), read_back->entry_count);
}

static double share_left(const struct workload *workload)
{
    return (double)entries_left(workload) /
           (double)((const struct files_read_back *)workload)->entry_count;
}

static const struct workload_kind read_back_kind = {
    .open = open_reader,
    .close = free,
    .next = next_file,
    .done = call_done,
    .tidy = close_file,
    .left = entries_left,
    .share_left = share_left,
};

bool files_read_back_init(struct files_read_back *read_back, const struct files_workload *files,
                          uint64_t request_bytes)
{
    *read_back = (struct files_read_back){
        .base = { .kind = &read_back_kind,
                  .ops = &read_back->read,
                  .op_count = 1,
                  .request_bytes = request_bytes,
                  .finite = true },
        .read.desc = operations[OP_READ],
        .files = files,
    };
    bool any = false;
    for (size_t i = 0; i < files->spec->set_count; i++) {
        const struct population *population = &files->populations[i];

        read_back->entry_count += population->count;
        for (uint32_t place = 0; place < population->count; place++) {
            if (!entry_is_written_file(&population->entries[place]))
                continue;
            any = true;
            read_back->base.range_bytes += atomic_load(&population->entries[place].size_bytes);
        }
    }
    return any;
}
