/* Runs scenarios through the engine, on real files in the scratch folder. Each set has a directory
 * of its name there. */
#pragma once
#include "engine/engine.h"
#include "workload/files/files.h"

struct scenario_run {
    const char *sets_xml, *scenarios_xml; /* what FileSets and Scenarios hold */
    uint32_t threads;                     /* 0: one */
    uint64_t duration_ns;                 /* 0: until the passes end */
    uint32_t passes;
    bool verifies; /* it then also reads back */
    bool drops_cache;
    struct pace pace;

    /* Above 0: each call takes this long on a simulated clock, and is logged. For one thread. */
    uint64_t service_ns;
    /* May be NULL. Gives the result in place of the file system, which it may ask. */
    int32_t (*perform)(const struct io_request *request);

    struct files_workload files;
    struct outcome outcome; /* with the engine's failure as its error */
    char *log;              /* such as "open, read 0+4096, close, " */
};

/* False if the profile is refused, with the reason as the outcome's error. */
bool scenario_run_try(struct scenario_run *run);

/* Fails the test if the profile is refused. */
struct scenario_run *scenario_run(struct scenario_run run);

/* Fails the test unless the directories hold what the populations say, and nothing else. */
void expect_files_as_known(const struct scenario_run *run);
