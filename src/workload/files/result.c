#include "workload/files/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/noise.h"

static const char *const verbs[] = {
    [FILE_CREATE] = "creating",
    [FILE_OPEN] = "opening",
    [FILE_CLOSE] = "closing",
    [FILE_READ] = "reading",
    [FILE_WRITE] = "writing",
    [FILE_COPY] = "copying to",
    [FILE_SYNC] = "flushing",
    [FILE_SYNC_DATA] = "flushing",
    [FILE_SYNC_DIRECTORY] = "flushing the directory of",
    [FILE_EVICT] = "dropping the cached pages of",
    [FILE_STAT] = "the stat of",
    [FILE_TOUCH] = "touching",
    [FILE_TRUNCATE] = "truncating",
    [FILE_RENAME] = "renaming",
    [FILE_REPLACE] = "renaming",
    [FILE_DELETE] = "deleting",
    [FILE_LIST] = "listing the directory of",
    [FILE_MAKE_DIRECTORY] = "making the directory",
    [FILE_REMOVE_DIRECTORY] = "removing the directory",
};

static const char *cause(enum file_action action, int32_t result, char *buffer, size_t bytes)
{
    if (result == -FILE_NOT_OURS && (action == FILE_OPEN || action == FILE_TRUNCATE))
        return "it is now a hard link, a mount or no regular file, and is left as it is";
    if (result < 0)
        return strerror_r(-result, buffer, bytes);
    if (action == FILE_STAT)
        return "a name that was never made was found beside it";
    if (action == FILE_WRITE || result > 0)
        return result > 0 ? "less than a sector was written" : "0 bytes were written";
    return "a file ends before the data that it held";
}

static const char *remedy(const struct population *population, enum file_action action, int errnum)
{
    if (action == FILE_COPY && (errnum == EXDEV || errnum == EOPNOTSUPP || errnum == EINVAL))
        return " (the kernel cannot copy between these two; use Method=\"readwrite\")";
    if ((errnum == ENOSPC || errnum == EDQUOT) && population->set->spec->uses & SET_GROWS)
        return " (the scenarios append to this set's files for as long as the run lasts)";
    /* On SMB a deleted file keeps its name until the last client has closed it. */
    if (errnum == EEXIST)
        return " (has another program made it, or does another host still have it open?)";
    if (errnum == ENOENT || errnum == ELOOP || errnum == ENOTEMPTY)
        return " (has another program changed the files?)";
    return "";
}

enum step result_failed(const struct population *population, uint32_t index,
                        const struct file_call *call, struct completion *completion)
{
    bool transfers = call->action >= FILE_READ && call->action <= FILE_COPY;
    char name[SET_NAME_BYTES], place[48] = "", buffer[128];

    if (transfers)
        snprintf(place, sizeof place, " at offset %" PRIu64, call->offset);
    error_note(completion->error, STATUS_FAILED, "%s: %s %s%s failed: %s%s", population->set->path,
               verbs[call->action], population_name(population, index, name), place,
               cause(call->action, completion->result, buffer, sizeof buffer),
               remedy(population, call->action, -completion->result));
    return STEP_FAILED;
}

enum step result_of_read(const struct population *population, uint32_t index,
                         const struct file_call *call, uint64_t token,
                         struct completion *completion)
{
    const struct file_stamps *stamps = population_stamps(population, index);
    size_t bytes = (size_t)completion->result;
    char name[SET_NAME_BYTES];

    if (!stamps || entry_is_in_doubt(population_entry(population, index), DOUBT_OF_DATA))
        return STEP_FINISHED;

    struct verify_result found = stamps_end_read(stamps, call->buffer, call->offset,
                                                 round_down(bytes, NOISE_SECTOR_BYTES), token);
    const char *fault = found.kind == MISMATCH_MISPLACED
                            ? "misplaced block (it was written for another offset or file)"
                            : mismatch_text(found.kind);

    completion->verified_bytes = found.verified_bytes;
    if (found.kind == MISMATCH_NONE && bytes % NOISE_SECTOR_BYTES == 0)
        return STEP_FINISHED;
    if (found.kind == MISMATCH_NONE) {
        found.offset = call->offset + bytes;
        fault = "the read ended within a block";
    }
    error_note(completion->error, STATUS_FAILED,
               "%s: verification of %s failed at offset %" PRIu64 ": %s", population->set->path,
               population_name(population, index, name), found.offset, fault);
    return STEP_WRONG_DATA;
}

enum step result_of_stat(const struct population *population, uint32_t index,
                         const struct file_call *call, struct completion *completion)
{
    uint64_t size_bytes = atomic_load(&population_entry(population, index)->size_bytes);

    if ((uint64_t)call->status.st_size == size_bytes)
        return STEP_FINISHED;
    error_note(completion->error, STATUS_FAILED,
               "%s: verification of %s failed: it has %jd bytes, and should have %" PRIu64,
               population->set->path, call->name, (intmax_t)call->status.st_size, size_bytes);
    return STEP_WRONG_DATA;
}
