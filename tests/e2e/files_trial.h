/* Runs scenarios on the model file system, as trial.h runs block I/O on the model disk. The log of
 * such a trial holds only what the workers did, without the kernel's lookups. */
#pragma once
#include "e2e/safety.h"
#include "e2e/trial.h"
#include "support/model_fs.h"

#define SET(name, attributes) "<FileSet Name='" name "' " attributes "/>"
#define WEIGHTED(name, weight, steps)                                                              \
    "<Scenario Name='" name "' Weight='" #weight "'>" steps "</Scenario>"
#define SCENARIO(name, steps) WEIGHTED(name, 1, steps)

#define ONE_PASS "--set Passes=1"

/* Every step, on a set "box" that the test defines, and on these. */
/* clang-format off */
#define CROWD_SETS                                                                                 \
    SET("new", "Count='4' Existing='0' Size='1K..9K'")                                             \
    SET("fixed", "Count='2' Size='1K..9K'")                                                        \
    SET("folders", "Count='4' Existing='50'")                                                      \
    SET("db", "Count='2' Size='16K' KeepOpen='true'")
#define CROWD_SCENARIOS                                                                            \
    SCENARIO("add", "<Create Set='box'/><Write/><Flush/><Close/><Rename/><FlushDirectory/>")       \
    WEIGHTED("fetch", 3, "<Open Set='box'/><Read BlockSize='2K'/>")                                \
    SCENARIO("append", "<Open Set='box'/><Write At='end' Bytes='1..2K'/><Read At='start'/>")       \
    SCENARIO("patch", "<Open Set='box'/><Write At='random' Bytes='1K'/><Read At='start'/>")        \
    SCENARIO("redo", "<Open Set='box'/><Write/>")                                                  \
    SCENARIO("cut", "<Open Set='box'/><Truncate Bytes='0..12K'/><Read/>")                          \
    SCENARIO("save", "<Create Set='new'/><Write/><Close/><Rename Over='box'/>")                    \
    SCENARIO("clone", "<Copy Set='box' To='box'/>")                                                \
    SCENARIO("share", "<Copy Set='fixed' To='box' Method='kernel'/>")                              \
    WEIGHTED("drop", 3, "<Delete Set='box'/>")                                                     \
    SCENARIO("look", "<Stat Set='box'/><Touch/><List Stat='true'/><Stat Missing='true'/>")         \
    SCENARIO("fold", "<MakeDirectory Set='folders'/><RemoveDirectory Set='folders'/>")             \
    SCENARIO("query", "<Write Set='db' At='random' Bytes='1K'/><Write Bytes='2K'/>"                \
                      "<Read Set='db' At='start'/>")
/* clang-format on */

/* A Target named t, on the path *1. */
const char *files_target_xml(const char *sets, const char *scenarios);

/* Writes p.xml with that one target. */
void files_profile(const char *sets, const char *scenarios);

/* Also mounts a model on m, which serves the preparation at once. */
struct model_disk files_stage(struct model model, const char *sets, const char *scenarios);

/* `diskspd -X p.xml -Rxml -W0 FLAGS m`. */
#define files_run(fs, ...) files_expect(0, fs, __VA_ARGS__)
#define files_expect(status, fs, ...) files_end((fs), files_start(fs, __VA_ARGS__), (status))
#define files_start(fs, ...)                                                                       \
    job_start("exec diskspd -X p.xml -Rxml -W0 %s %s", test_format(__VA_ARGS__), (fs)->path)

struct trial files_end(const struct model_disk *fs, struct job job, int status);

/* Waits until the workers have made so many requests. */
void files_await(const struct model_disk *fs, struct job job, size_t requests);

/* A metric of the first run, or 0 if it has none of that name. */
double files_figure(struct trial trial, const char *metric);

/* Of the first run: "ok", "suspect" and so on. */
const char *files_check(struct trial trial, const char *id);

/* The number at the end of a generated name. */
unsigned file_index(const struct model_request *request);
