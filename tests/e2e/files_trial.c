#include "e2e/files_trial.h"

#include <stdlib.h>

const char *files_target_xml(const char *sets, const char *scenarios)
{
    return test_format("<Target Name='t'><Path>*1</Path>\n<FileSets>%s</FileSets>\n"
                       "<Scenarios>%s</Scenarios></Target>\n",
                       sets, scenarios);
}

void files_profile(const char *sets, const char *scenarios)
{
    write_profile("p.xml", test_format("<TimeSpan><MeasureLatency>true</MeasureLatency>"
                                       "<Targets>%s</Targets></TimeSpan>\n",
                                       files_target_xml(sets, scenarios)));
}

struct model_disk files_stage(struct model model, const char *sets, const char *scenarios)
{
    files_profile(sets, scenarios);
    model.workers_only = true;
    return model_fs_start("m", model);
}

struct trial files_end(const struct model_disk *fs, struct job job, int status)
{
    struct trial trial = trial_end(fs, job, status);

    trial.log = model_fs_work(trial.log);
    return trial;
}

void files_await(const struct model_disk *fs, struct job job, size_t requests)
{
    for (;;) {
        /* In this order, or a request that came in between would be waited for twice. */
        size_t all = model_request_count(fs);
        size_t seen = model_fs_work(model_log(fs)).count;

        if (seen >= requests)
            return;
        trial_await(fs, job, all + requests - seen);
    }
}

double files_figure(struct trial trial, const char *metric)
{
    return xpath_number(trial.xml, "sum(/Results/TimeSpan[1]/Summary/Metric[@Name='%s']/@Value)",
                        metric);
}

const char *files_check(struct trial trial, const char *id)
{
    return xpath_text(trial.xml, "/Results/TimeSpan[1]/Summary/Check[@Id='%s']/@Status", id);
}

unsigned file_index(const struct model_request *request)
{
    const char *dash = strrchr(request->path, '-');

    if (!dash || strchr(dash, '/'))
        test_fail("%s is not a generated name", request->path);
    return (unsigned)strtoul(dash + 1, NULL, 16);
}
