/* How a job's requests reach the kernel: its engine, queue, turns among files, buffers and CPUs. */
#include "fio/queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/cpu_list.h"
#include "base/memory.h"
#include "fio/values.h"

enum engine {
    ENGINE_SYNC,
    ENGINE_VSYNC,
    ENGINE_PVSYNC2,
    ENGINE_POSIX,
    ENGINE_MMAP,
    ENGINE_LIBAIO,
    ENGINE_IO_URING
};

/* The C library's asynchronous I/O has at most so many threads, and one request out on each file.
 */
enum { POSIX_AIO_THREADS = 20 };

static bool find_engine(const struct job_target *target, enum engine *engine)
{
    static const struct {
        const char *name;
        enum engine engine;
    } engines[] = {
        { "psync", ENGINE_SYNC },      { "sync", ENGINE_SYNC },
        { "pvsync", ENGINE_SYNC },     { "vsync", ENGINE_VSYNC },
        { "pvsync2", ENGINE_PVSYNC2 }, { "posixaio", ENGINE_POSIX },
        { "mmap", ENGINE_MMAP },       { "libaio", ENGINE_LIBAIO },
        { "aio", ENGINE_LIBAIO },      { "io_uring", ENGINE_IO_URING },
    };

    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        *engine = engines[i].engine;
        if (strcmp(job_text(target->job, JOB_IOENGINE), engines[i].name) == 0)
            return true;
    }
    return job_refuse(target, JOB_IOENGINE,
                      "the engines are psync, sync, pvsync, pvsync2, vsync, libaio, io_uring, "
                      "posixaio and mmap, and a job never loads another");
}

static bool check_engine(const struct job_target *target, enum engine engine)
{
    static const enum job_option of_io_uring[] = { JOB_HIPRI, JOB_FORCE_ASYNC, JOB_SQTHREAD_POLL };
    const struct job *job = target->job;
    bool is_direct = node_number(target->node, F_NO_OS_CACHE);

    for (size_t i = 0; i < COUNT_OF(of_io_uring); i++)
        if (job_number(job, of_io_uring[i]) && engine != ENGINE_IO_URING &&
            !(of_io_uring[i] == JOB_HIPRI && engine == ENGINE_PVSYNC2))
            return job_refuse(target, of_io_uring[i], "it needs ioengine=io_uring");
    if (job_number(job, JOB_HIPRI) && !is_direct)
        return job_refuse(target, JOB_HIPRI, "only direct I/O can be polled; add direct=1");
    if (engine == ENGINE_MMAP && is_direct)
        return job_refuse(target, job_later(job, JOB_DIRECT, JOB_BUFFERED),
                          "with ioengine=mmap, a mapping is the page cache");
    if (engine == ENGINE_VSYNC && job_number(job, JOB_IODEPTH) > 1 &&
        job_number(job, JOB_IODEPTH_BATCH) != 1)
        return job_refuse(target, JOB_IODEPTH_BATCH,
                          "vsync would merge the requests of a batch; use a larger bs");
    return true;
}

static void put_in_queue(const struct job_target *target, enum field_id id, enum job_option cause,
                         uint64_t number)
{
    job_put_number(target, job_put(target, target->node, F_QUEUE, JOB_IOENGINE), id, cause, number);
}

static void put_batches(const struct job_target *target, uint64_t depth)
{
    const struct job *job = target->job;
    uint64_t batch = least_above_zero(job_number(job, JOB_IODEPTH_BATCH), depth);
    uint64_t least = min_u64(job_number(job, JOB_IODEPTH_BATCH_COMPLETE_MIN), depth);
    uint64_t most = max_u64(job_number(job, JOB_IODEPTH_BATCH_COMPLETE_MAX), max_u64(least, 1));
    uint64_t low = least_above_zero(job_number(job, JOB_IODEPTH_LOW), depth);

    /* A job that never waits looks for completions after each request, which submits it. */
    if (depth > 1)
        put_in_queue(target, F_QUEUE_BATCH, JOB_IODEPTH_BATCH, least == 0 ? 1 : batch);
    if (most < depth)
        put_in_queue(target, F_QUEUE_COLLECT_MOST, JOB_IODEPTH_BATCH_COMPLETE_MAX, most);
    if (least != 1)
        put_in_queue(target, F_QUEUE_COLLECT_LEAST, JOB_IODEPTH_BATCH_COMPLETE_MIN, least);
    if (low + 1 < depth)
        put_in_queue(target, F_QUEUE_REFILL_AT, JOB_IODEPTH_LOW, low);
}

static void put_engine(const struct job_target *target, enum engine engine)
{
    const struct job *job = target->job;
    bool queues = engine == ENGINE_LIBAIO || engine == ENGINE_IO_URING;
    uint64_t depth = queues || engine == ENGINE_POSIX ? job_number(job, JOB_IODEPTH) : 1;

    if (engine == ENGINE_POSIX)
        depth = min_u64(depth, min_u64(target->file_count, POSIX_AIO_THREADS));
    job_set(target, F_REQUESTS, JOB_IODEPTH, depth);
    if (engine == ENGINE_MMAP)
        job_set(target, F_MAPPED, JOB_IOENGINE, true);
    if (job_number(job, JOB_HIPRI))
        job_set(target, F_POLL, JOB_HIPRI, true);
    if (!queues)
        return;
    put_in_queue(target, F_QUEUE_BACKEND, JOB_IOENGINE,
                 engine == ENGINE_LIBAIO ? BACKEND_LIBAIO : BACKEND_IO_URING);
    put_batches(target, depth);
    if (job_mode(job).does[JOB_TRIMS] ||
        (engine == ENGINE_LIBAIO && node_number(target->node, F_FLUSH_EVERY) > 0))
        put_in_queue(target, F_QUEUE_BLOCKING, JOB_IOENGINE, true);
    if (job_number(job, JOB_FORCE_ASYNC))
        put_in_queue(target, F_QUEUE_ASYNC_EVERY, JOB_FORCE_ASYNC,
                     job_number(job, JOB_FORCE_ASYNC));
    if (job_number(job, JOB_SQTHREAD_POLL))
        put_in_queue(target, F_QUEUE_KERNEL_SUBMITS, JOB_SQTHREAD_POLL, true);
}

/* Whether the text is the word, alone or with a colon and more after it. */
static bool is_of_kind(const char *text, const char *word)
{
    return text_starts_with(text, word) && strcspn(text, ":") == strlen(word);
}

static bool put_turns(const struct job_target *target)
{
    const struct job *job = target->job;
    const char *type = job_text(job, JOB_FILE_SERVICE_TYPE), *colon = strchr(type, ':');
    bool one_by_one = is_of_kind(type, "sequential"), random = is_of_kind(type, "random");
    uint64_t turn = 1;

    if (target->file_count == 1)
        return true;
    if ((!one_by_one && !random && !is_of_kind(type, "roundrobin")) ||
        (colon && (!fio_parse_size(colon + 1, 1024, &turn) || turn == 0 || turn > UINT32_MAX)))
        return job_refuse(target, JOB_FILE_SERVICE_TYPE,
                          "the types are roundrobin, random and sequential, each also with a "
                          "number of I/Os, as in random:8");

    struct node *queue = job_put_text(target, target->node, F_SHARED_QUEUE, JOB_NRFILES,
                                      "queue%" PRIu32, target->thread + 1);
    uint64_t at_once =
        one_by_one ? 1 : least_above_zero(job_number(job, JOB_OPENFILES), target->file_count);

    if (random)
        job_put_text(target, queue, F_TURN_ORDER, JOB_FILE_SERVICE_TYPE, "random");
    if (turn > 1 && !one_by_one)
        job_put_number(target, queue, F_TURN_LENGTH, JOB_FILE_SERVICE_TYPE, turn);
    /* A file that is done waits for the others, except under timed random I/O. */
    if (at_once < target->file_count ||
        (job_is_timed(job) ? !job_mode(job).is_random : job_number(job, JOB_LOOPS) > 1))
        job_put_number(target, queue, F_TURN_AT_ONCE,
                       one_by_one ? JOB_FILE_SERVICE_TYPE : JOB_OPENFILES, at_once);
    return true;
}

static bool put_buffers(const struct job_target *target)
{
    const char *source = job_text(target->job, JOB_MEM);

    if (job_number(target->job, JOB_MEM_ALIGN) % 4096 != 0)
        return job_refuse(target, JOB_MEM_ALIGN, "buffers always start on a page");
    if (strcmp(source, "shmhuge") == 0 || strcmp(source, "mmaphuge") == 0)
        job_set(target, F_LARGE_PAGES, JOB_MEM, true);
    else if (strcmp(source, "malloc") != 0 && strcmp(source, "shm") != 0 &&
             strcmp(source, "mmap") != 0 && strcmp(source, "mmapshared") != 0)
        return job_refuse(target, JOB_MEM,
                          "buffers are ordinary memory or huge pages, and never in a file");
    return true;
}

/* The highest CPU that a job may name. Linux has no more. */
enum { LAST_JOB_CPU = 8191 };

/* Counting goes through the CPUs in ascending order, and round again. */
static uint32_t nth_cpu(const char *list, uint32_t number)
{
    bool listed[LAST_JOB_CPU + 1] = { false };
    uint32_t count = 0, cpu = 0;

    for (uint32_t first, last; cpu_list_next(&list, &first, &last);)
        memset(listed + first, true, last - first + 1);
    for (uint32_t i = 0; i <= LAST_JOB_CPU; i++)
        count += listed[i];
    for (number %= count ? count : 1; !listed[cpu] || number-- > 0;)
        cpu++;
    return cpu;
}

static bool is_cpu_list(const char *list)
{
    uint64_t count = cpu_list_count(list);

    for (uint32_t first, last; cpu_list_next(&list, &first, &last);)
        if (last > LAST_JOB_CPU)
            return false;
    return count > 0 && count <= LAST_JOB_CPU + 1;
}

static bool put_cpus(const struct job_target *target)
{
    const struct job *job = target->job;
    enum job_option option = job_later(job, JOB_CPUS_ALLOWED, JOB_CPUMASK);

    if (!job_states(job, option))
        return true;

    char *list = text_copy(option == JOB_CPUS_ALLOWED ? job_text(job, option) : "");
    for (unsigned cpu = 0; option == JOB_CPUMASK && cpu < 64; cpu++)
        if (job_number(job, option) >> cpu & 1)
            text_append(&list, "%s%u", *list ? "," : "", cpu);

    bool valid = is_cpu_list(list);
    if (!valid)
        job_refuse(target, option, "it must name CPUs up to 8191, as in %s",
                   option == JOB_CPUMASK ? "0x0f" : "0-3,8");
    else if (strcmp(job_text(job, JOB_CPUS_ALLOWED_POLICY), "split") == 0)
        job_put_text(target, target->node, F_CPUS, option, "%" PRIu32,
                     nth_cpu(list, target->thread));
    else
        job_put_text(target, target->node, F_CPUS, option, "%s", list);
    free(list);
    return valid;
}

static bool put_priority(const struct job_target *target)
{
    enum { CLASS_REAL_TIME = 1, CLASS_IDLE = 3, USUAL_LEVEL = 4, LOWEST_LEVEL = 7 };
    const struct job *job = target->job;
    uint64_t class = job_number(job, JOB_PRIOCLASS), level = job_number(job, JOB_PRIO);

    if (class == CLASS_REAL_TIME)
        return job_refuse(target, JOB_PRIOCLASS,
                          "a job cannot raise its I/O priority; start the program under ionice");
    if (class == CLASS_IDLE || level == LOWEST_LEVEL)
        job_set(target, F_PRIORITY, job_later(job, JOB_PRIOCLASS, JOB_PRIO),
                class == CLASS_IDLE ? 1 : 2);
    else if ((class > 0 || job_states(job, JOB_PRIO)) && level != USUAL_LEVEL)
        return job_refuse(target, job_states(job, JOB_PRIO) ? JOB_PRIO : JOB_PRIOCLASS,
                          "of the best-effort levels, only prio=4 and prio=7 can be had; for "
                          "another, start the program under ionice");
    return true;
}

static bool translate_target(const struct job_target *target)
{
    enum engine engine;

    if (!find_engine(target, &engine) || !check_engine(target, engine))
        return false;
    put_engine(target, engine);
    return put_turns(target) && put_buffers(target) && put_cpus(target) && put_priority(target);
}

bool fio_translate_queue(const struct stage *stage)
{
    const struct job *refused = NULL;

    job_put_number(stage->targets, stage->node, F_DISABLE_AFFINITY, JOB_NAME, true);
    for (const struct job_target *target = stage->targets;
         target < stage->targets + stage->target_count; target++)
        if (target->job != refused && !translate_target(target))
            refused = target->job;
    return !refused;
}
