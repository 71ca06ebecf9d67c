#include "tree/jobs.h"

#include "base/arith.h"

struct dealer {
    struct jobs *jobs;
    uint64_t count;
    bool (*job)(void *context, uint64_t number, struct error *err);
    void *context;
    struct error *err;
    _Atomic uint64_t next;
};

static void take_jobs(void *context)
{
    struct dealer *dealer = context;
    struct error err;

    for (uint64_t number; (number = dealer->next++) < dealer->count;) {
        if (jobs_advance(dealer->jobs, 0, 0, &err) && dealer->job(dealer->context, number, &err))
            continue;
        if (!atomic_exchange(&dealer->jobs->failed, true))
            *dealer->err = err;
        return;
    }
}

bool jobs_run(struct jobs *jobs, uint64_t count,
              bool (*job)(void *context, uint64_t number, struct error *err), void *context,
              struct error *err)
{
    struct dealer dealer = { jobs, count, job, context, err, 0 };

    watchdog_spread(take_jobs, &dealer, (unsigned)min_u64(count, JOB_THREADS));
    return !jobs->failed;
}

bool jobs_advance(struct jobs *jobs, uint64_t files, uint64_t bytes, struct error *err)
{
    uint64_t done_bytes = bytes + atomic_fetch_add(&jobs->done_bytes, bytes);
    uint64_t done_files = files + atomic_fetch_add(&jobs->done_files, files);
    const struct work_progress progress = { jobs->path, done_bytes, jobs->total_bytes, done_files,
                                            jobs->total_files };

    if ((watchdog_progress(&progress) || jobs->ignores_stop) && !jobs->failed)
        return true;
    error_note(err, STATUS_SIGNAL, "interrupted while working on %s", jobs->path);
    return false;
}
