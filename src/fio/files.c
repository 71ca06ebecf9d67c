#include "fio/files.h"

uint32_t fio_file_count(const struct job *job)
{
    return (uint32_t)job_number(job, JOB_NRFILES);
}

bool fio_translate_files(const struct stage *stage)
{
    for (const struct job_target *target = stage->targets;
         target < stage->targets + stage->target_count; target++)
        job_put_text(target, target->node, F_PATH, JOB_FILENAME, "%s.%u.0", target->job->section,
                     target->clone);
    return true;
}
