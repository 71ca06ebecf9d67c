#include "fio/files.h"

#include <string.h>

#include "base/rng.h"
#include "fio/names.h"
#include "fio/values.h"

static bool says(const struct job *job, enum job_option option, const char *word)
{
    return strcmp(job_text(job, option), word) == 0;
}

static uint64_t percent_of(const struct job *job, enum job_option option)
{
    return job->settings[option]->is_percent ? job_number(job, option) : 0;
}

static uint64_t bytes_of(const struct job *job, enum job_option option)
{
    return job->settings[option]->is_percent ? 0 : job_number(job, option);
}

/* ---- The range ---- */

/* Gives 0 without a filesize. A range gives the same sizes each time, so files can be reused. */
static bool read_filesize(const struct job_target *target, uint64_t *bytes)
{
    const struct job_setting *setting = target->job->settings[JOB_FILESIZE];
    uint64_t least = 0, most = 0;

    if (setting->text && !fio_parse_range(setting->text, setting->kb_base, &least, &most))
        return job_refuse(target, JOB_FILESIZE, "it takes a size, or a range such as 64k-1m");

    struct rng rng = rng_seeded(target->file);
    uint64_t block_bytes = max_u64(job_number(target->job, JOB_BS), 1);
    uint64_t drawn = least + rng_below(&rng, add_capped(most - least, 1));

    *bytes =
        least == most ? most : max_u64(round_down(drawn, block_bytes), max_u64(least, block_bytes));
    return *bytes <= INT64_MAX || job_refuse(target, JOB_FILESIZE, "no file can be that large");
}

/* A file gets its size from FileSize, and a device, which ignores that, from MaxFileSize. */
static void put_end(const struct job_target *target, enum job_option cause, uint64_t end)
{
    job_set(target, F_FILE_SIZE, cause, end);
    job_set(target, F_MAX_OFFSET, cause, end);
}

static bool put_appended_range(const struct job_target *target, uint64_t bytes)
{
    const struct job *job = target->job;
    struct job_mode mode = job_mode(job);

    if (mode.does[JOB_READS] || mode.does[JOB_TRIMS] || bytes == 0 || job_states(job, JOB_FILESIZE))
        return job_refuse(target, JOB_FILE_APPEND,
                          "it needs a job that only writes, with a size in bytes and no filesize");
    if (job_number(job, JOB_OFFSET) || job_number(job, JOB_OFFSET_INCREMENT))
        return job_refuse(target, JOB_FILE_APPEND,
                          "the file's end is the offset, so give no other");
    job_set(target, F_FILE_SIZE, JOB_SIZE, bytes);
    job_set(target, F_APPEND, JOB_FILE_APPEND, true);
    return true;
}

static bool put_range(const struct job_target *target)
{
    const struct job *job = target->job;
    enum job_option mover = target->clone > 0 && job_number(job, JOB_OFFSET_INCREMENT)
                                ? JOB_OFFSET_INCREMENT
                                : JOB_OFFSET;
    uint64_t offset =
        add_capped(bytes_of(job, JOB_OFFSET),
                   multiply_capped(bytes_of(job, JOB_OFFSET_INCREMENT), target->clone));
    uint64_t offset_percent =
        percent_of(job, JOB_OFFSET) + percent_of(job, JOB_OFFSET_INCREMENT) * target->clone;
    uint64_t bytes = bytes_of(job, JOB_SIZE) / target->file_count;
    uint64_t percent = percent_of(job, JOB_SIZE), file_bytes = 0;

    if (!read_filesize(target, &file_bytes))
        return false;
    if (file_bytes == 0 && bytes == 0 && bytes_of(job, JOB_SIZE) > 0)
        return job_refuse(target, JOB_SIZE, "it leaves nothing for each file");
    if (job_number(job, JOB_FILE_APPEND))
        return put_appended_range(target, bytes);
    if (offset_percent >= 100 || offset > INT64_MAX || (file_bytes > 0 && offset >= file_bytes))
        return job_refuse(target, mover, "the job would start at or past the end of its file");
    if (bytes > INT64_MAX - offset)
        return job_refuse(target, JOB_SIZE, "no file can be that large");

    if (offset > 0)
        job_set(target, F_BASE_OFFSET, mover, offset);
    if (offset_percent > 0) {
        struct node *base = job_set(target, F_BASE_PERCENT, mover, offset_percent);

        if (job_number(job, JOB_OFFSET_ALIGN) > 0)
            job_put_number(target, base, F_BASE_MULTIPLE, JOB_OFFSET_ALIGN,
                           job_number(job, JOB_OFFSET_ALIGN));
    }
    /* Beside a filesize, a size in bytes is only the amount. */
    if (file_bytes > 0)
        put_end(target, JOB_FILESIZE, file_bytes);
    else if (bytes > 0 && offset_percent > 0)
        job_set(target, F_RANGE_SIZE, JOB_SIZE, bytes);
    else if (bytes > 0)
        put_end(target, JOB_SIZE, offset + bytes);
    if (percent > 0 && percent < 100)
        job_set(target, F_RANGE_PERCENT, JOB_SIZE, percent);
    return true;
}

/* ---- The layout ---- */

static bool choose_layout(const struct job_target *target, enum prepare_mode *layout,
                          enum job_option *cause)
{
    const struct job *job = target->job;
    struct job_mode mode = job_mode(job);
    bool unreserved = says(job, JOB_FALLOCATE, "none") || says(job, JOB_FALLOCATE, "0");
    bool truncates = says(job, JOB_FALLOCATE, "truncate");
    bool on_open = job_number(job, JOB_CREATE_ON_OPEN);

    *cause = on_open ? JOB_CREATE_ON_OPEN : JOB_FALLOCATE;
    if (!unreserved && !truncates && !says(job, JOB_FALLOCATE, "native") &&
        !says(job, JOB_FALLOCATE, "posix") && !says(job, JOB_FALLOCATE, "1"))
        return job_refuse(target, JOB_FALLOCATE, "it takes native, posix, truncate or none");
    if (job_number(job, JOB_FILE_APPEND))
        *layout = PREPARE_EMPTY;
    else if (mode.does[JOB_READS] || says(job, JOB_IOENGINE, "mmap") ||
             (job_number(job, JOB_OVERWRITE) && !on_open))
        *layout = PREPARE_WRITTEN;
    else if (unreserved || on_open)
        *layout = mode.does[JOB_TRIMS] ? PREPARE_SPARSE : PREPARE_EMPTY;
    else
        *layout = truncates ? PREPARE_SPARSE : PREPARE_ALLOCATED;
    return true;
}

static bool put_layout(const struct job_target *target)
{
    const struct job *job = target->job;
    const struct fio_command *command = target->translation->command;
    bool read_only = command && command->read_only;
    struct job_mode mode = job_mode(job);
    enum prepare_mode layout = PREPARE_WRITTEN;
    enum job_option cause;

    if (read_only && (mode.does[JOB_WRITES] || mode.does[JOB_TRIMS]))
        return job_refuse(target, JOB_RW, "--readonly allows only jobs that read");
    if (read_only && job_number(job, JOB_UNLINK))
        return job_refuse(target, JOB_UNLINK, "--readonly allows no file to be deleted");
    if (!job_number(job, JOB_ALLOW_FILE_CREATE) && job_number(job, JOB_FILE_APPEND))
        return job_refuse(target, JOB_ALLOW_FILE_CREATE, "file_append may create its file");
    if (!choose_layout(target, &layout, &cause))
        return false;
    if (read_only || !job_number(job, JOB_ALLOW_FILE_CREATE)) {
        job_set(target, F_PREPARE, JOB_ALLOW_FILE_CREATE, PREPARE_NONE);
    } else if (layout != PREPARE_WRITTEN && node_find(target->node, F_FILE_SIZE)) {
        job_set(target, F_PREPARE, cause, layout);
        job_set(target, F_REUSE, cause, true);
    }
    if (job_number(job, JOB_UNLINK))
        job_put_number(target, job_set(target, F_REMOVE_AFTER, JOB_UNLINK, true), F_REMOVE_EARLIER,
                       JOB_UNLINK, true);
    return true;
}

/* ---- Caches and flushes ---- */

static bool put_caching(const struct job_target *target)
{
    const struct job *job = target->job;
    enum job_option stated = job_later(job, JOB_DIRECT, JOB_BUFFERED);
    bool direct = job_number(job, stated) == (stated == JOB_DIRECT);
    bool follows_rw = says(job, JOB_FADVISE_HINT, "1");
    bool random = follows_rw ? job_mode(job).is_random : says(job, JOB_FADVISE_HINT, "random");
    bool hints = !says(job, JOB_FADVISE_HINT, "0");

    if (hints && !follows_rw && !random && !says(job, JOB_FADVISE_HINT, "sequential"))
        return job_refuse(target, JOB_FADVISE_HINT, "it takes 0, 1, sequential or random");
    if (direct)
        job_set(target, F_NO_OS_CACHE, stated, true);
    else if (hints)
        job_set(target, random ? F_HINT_RANDOM : F_HINT_SEQUENTIAL, JOB_FADVISE_HINT, true);
    if (job_number(job, JOB_PRE_READ))
        job_set(target, F_FILL_CACHE, JOB_PRE_READ, true);
    else if (job_number(job, JOB_INVALIDATE))
        job_set(target, F_DROP_CACHE, JOB_INVALIDATE, true);
    return true;
}

static bool put_flushes(const struct job_target *target)
{
    const struct job *job = target->job;
    bool full_sync = says(job, JOB_SYNC, "1") || says(job, JOB_SYNC, "sync");
    bool data_sync = says(job, JOB_SYNC, "dsync");
    uint64_t fsyncs = job_number(job, JOB_FSYNC), fdatasyncs = job_number(job, JOB_FDATASYNC);
    enum job_option every = fsyncs ? JOB_FSYNC : JOB_FDATASYNC;
    enum job_option at_end =
        job_number(job, JOB_FSYNC_ON_CLOSE) ? JOB_FSYNC_ON_CLOSE : JOB_END_FSYNC;

    if (!full_sync && !data_sync && !says(job, JOB_SYNC, "0") && !says(job, JOB_SYNC, "none"))
        return job_refuse(target, JOB_SYNC, "it takes 0, 1, none, sync or dsync");
    /* As in fio, a job that writes nothing flushes nothing. */
    if (job_write_percent(job) == 0)
        return true;
    /* Where both fall due, fio calls only fsync. */
    if (fsyncs && fdatasyncs % fsyncs != 0)
        return job_refuse(target, JOB_FDATASYNC, "a job has one kind of flush, and fsync is set");
    /* O_SYNC does nothing for a write to a mapping. */
    if ((full_sync || data_sync) && !says(job, JOB_IOENGINE, "mmap")) {
        struct node *through = job_set(target, F_WRITE_THROUGH, JOB_SYNC, true);

        if (full_sync)
            job_put_number(target, through, F_THROUGH_METADATA, JOB_SYNC, true);
    }
    if (job_number(job, every)) {
        struct node *flush = job_set(target, F_FLUSH_EVERY, every, job_number(job, every));

        job_put_number(target, flush, F_FLUSH_BETWEEN, every, true);
        if (fsyncs)
            job_put_number(target, flush, F_FLUSH_METADATA, every, true);
    }
    if (job_number(job, at_end)) {
        struct node *flush = job_set(target, F_FLUSH_AT_END, at_end, true);
        bool is_timed = job_is_timed(job);

        /* A timed job keeps a single file open. */
        if (is_timed ? at_end == JOB_FSYNC_ON_CLOSE && target->file_count > 1
                     : job_number(job, JOB_LOOPS) > 1 || job_states(job, JOB_IO_SIZE))
            job_put_number(target, flush, F_FLUSH_EACH_PASS, at_end, true);
    }
    return true;
}

/* ---- What concerns the jobs of a stage together ---- */

static bool shares_file(const struct stage *stage, const struct job_target *target)
{
    const char *path = node_typed(target->node, F_PATH);

    for (size_t i = 0; i < stage->target_count; i++)
        if (stage->targets[i].thread != target->thread &&
            strcmp(node_typed(stage->targets[i].node, F_PATH), path) == 0)
            return true;
    return false;
}

static bool check_company(const struct stage *stage, const struct job_target *target)
{
    const struct job *job = target->job;

    if (job_number(job, JOB_CREATE_ONLY) != job_number(stage->targets->job, JOB_CREATE_ONLY))
        return job_refuse(job_number(job, JOB_CREATE_ONLY) ? target : stage->targets,
                          JOB_CREATE_ONLY,
                          "put a stonewall between this job and those that do I/O");
    if (job_number(job, JOB_LOCKFILE) && shares_file(stage, target))
        return job_refuse(target, JOB_LOCKFILE, "jobs that share a file cannot take turns at it");
    if (job_number(job, JOB_FILE_APPEND) && shares_file(stage, target))
        return job_refuse(target, JOB_FILE_APPEND, "another job uses the file at the same time");
    return true;
}

bool fio_translate_files(const struct stage *stage)
{
    const struct job_target *end = stage->targets + stage->target_count;

    for (const struct job_target *target = stage->targets; target < end; target++)
        if (!fio_put_path(target) || !put_range(target) || !put_layout(target) ||
            !put_caching(target) || !put_flushes(target))
            return false;
    for (const struct job_target *target = stage->targets; target < end; target++)
        if (!check_company(stage, target))
            return false;
    if (job_number(stage->targets->job, JOB_CREATE_ONLY))
        job_put_number(stage->targets, stage->node, F_PREPARE_ONLY, JOB_CREATE_ONLY, true);
    return true;
}
