#include "unit/engine/scenario_run.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/files.h"
#include "unit/engine/simulation.h"
#include "unit/profile/loading.h"
#include "workload/files/lane.h"
#include "workload/files/read_back.h"

enum { MOST_THREADS = 8, BLOCK_BYTES = 4096 };

static struct {
    const struct scenario_run *run;
    uint64_t now_ns;
    FILE *log;
} world;

static void log_call(const struct file_call *call)
{
    static const char *const words[] = {
        "create",    "open",    "close", "read",  "write", "copy",     "fsync",
        "fdatasync", "dirsync", "evict", "stat",  "touch", "truncate", "rename",
        "replace",   "delete",  "list",  "mkdir", "rmdir",
    };

    fputs(words[call->action], world.log);
    if (call->action >= FILE_READ && call->action <= FILE_COPY)
        fprintf(world.log, " %" PRIu64 "+%zu", call->offset, call->bytes);
    fputs(", ", world.log);
}

static int32_t perform_watched(const struct io_request *request)
{
    if (world.run->service_ns > 0) {
        world.now_ns += world.run->service_ns;
        log_call(request->call);
    }
    return (world.run->perform ? world.run->perform : backend_files.perform)(request);
}

static uint64_t world_now_ns(void)
{
    return world.now_ns;
}

static void world_sleep_until(uint64_t when_ns)
{
    world.now_ns = max_u64(world.now_ns, when_ns);
}

static void make_file(const struct file_set *set, int leaf_fd, uint32_t index, int *kept_fd)
{
    char name[SET_NAME_BYTES];

    set_name(set, index, name);
    if (set->spec->holds_directories) {
        ck_assert_int_eq(mkdirat(leaf_fd, name, 0700), 0);
        return;
    }

    size_t bytes = set_size_of(set, index);
    char *data = memory_zeroed(bytes + 1, 1);
    int fd = openat(leaf_fd, name, O_RDWR | O_CREAT | O_EXCL, 0600);

    if (set->unit_bytes > 1)
        stamps_put_prepared(set, index, data, 0, bytes);
    if (write(fd, data, bytes) != (ssize_t)bytes)
        test_fail("cannot make %s", name);
    free(data);
    if (kept_fd)
        *kept_fd = fd;
    else
        close(fd);
}

static struct file_set make_set(const struct set_spec *spec, const struct scenario_run *run)
{
    struct file_set set =
        set_lay_out(spec, 0xabcdef, 1, run->threads, run->verifies ? BLOCK_BYTES : 1);
    int *leaf_fds = test_keep(memory_zeroed(set_leaf_count(&set), sizeof(int)));
    int *kept_fds = spec->keep_open ? test_keep(memory_zeroed(set.count, sizeof(int))) : NULL;

    set.own_shares = set.share_count;
    set.path = spec->name;
    set.stamp_key = rng_fresh_seed();
    set.leaf_fds = leaf_fds;
    set.kept_fds = kept_fds;
    ck_assert_int_eq(mkdir(spec->name, 0700), 0);
    for (uint32_t leaf = 0; leaf < set_leaf_count(&set); leaf++) {
        const char *path = test_format("%s/%" PRIu32, spec->name, leaf);

        ck_assert_int_eq(mkdir(path, 0700), 0);
        leaf_fds[leaf] = open(path, O_PATH);
    }
    for (uint32_t index = 0; index < set.count; index++)
        if (set_starts_with(&set, index))
            make_file(&set, leaf_fds[set_leaf_of(&set, index)], index,
                      kept_fds ? &kept_fds[index] : NULL);
    return set;
}

static struct outcome drive(const struct scenario_run *run, const struct workload *workload,
                            struct pace pace, uint64_t duration_ns)
{
    static const struct simulated_clock clock = { world_now_ns, world_sleep_until };
    static const struct backend_ops watched = { .name = "watched", .perform = perform_watched };
    struct target_plan target = {
        .path = "tree",
        .workload = workload,
        .backend = run->service_ns > 0 || run->perform ? &watched : &backend_files,
        .pace = pace,
        .turn_step = 1,
        .shares_pace = pace_is_open_loop(pace.kind),
        .slots = 1,
    };
    struct lane_plan lanes[MOST_THREADS];
    struct worker_plan workers[MOST_THREADS];
    struct engine_plan plan = { .targets = &target,
                                .target_count = 1,
                                .workers = workers,
                                .worker_count = run->threads,
                                .clock = run->service_ns > 0 ? &clock : NULL,
                                .meters = { .histograms = true, .coarse_width_ns = NS_PER_S } };
    struct outcome outcome = { .targets = memory_zeroed(1, sizeof(struct outcome_target)),
                               .target_count = 1 };

    target.pace.sharers = run->threads;
    for (uint32_t i = 0; i < run->threads; i++) {
        lanes[i] = (struct lane_plan){ .thread = i, .weight = 1 };
        workers[i] = (struct worker_plan){ -1, i, &lanes[i], .lane_count = 1, .batch = 1 };
    }
    world.now_ns = 1;

    struct engine *engine = engine_start(&plan);
    while (!engine_wait(engine, clock_now_ns() + NS_PER_MS).ready)
        continue;

    uint64_t origin_ns = plan.clock ? NS_PER_S : clock_now_ns() + NS_PER_MS;
    engine_set_window(engine, origin_ns, duration_ns ? duration_ns : 3600 * NS_PER_S, 0);
    engine_release(engine, origin_ns);
    finish_engine(engine, &outcome);
    return outcome;
}

static void read_back(struct scenario_run *run)
{
    struct files_read_back read_back;

    if (!files_read_back_init(&read_back, &run->files, 4 * (uint64_t)BLOCK_BYTES))
        return;

    struct outcome outcome = drive(run, &read_back.base, (struct pace){ 0 }, 0);
    run->outcome.error = outcome.error;
    run->outcome.targets->verified_bytes += outcome.targets->verified_bytes;
    outcome_free(&outcome);
}

bool scenario_run_try(struct scenario_run *run)
{
    struct loaded loaded =
        load_xml(small_profile("", test_format("<FileSets>%s</FileSets><Scenarios>%s</Scenarios>",
                                               run->sets_xml, run->scenarios_xml)),
                 "");
    struct error err;
    size_t log_bytes;

    if (!loaded.profile)
        return error_input(&run->outcome.error, "%s", loaded.errors);

    const struct files_spec *spec = &loaded.profile->spans->targets->files;
    struct file_set *sets = test_keep(memory_zeroed(spec->set_count, sizeof *sets));

    run->threads = run->threads ? run->threads : 1;
    for (size_t i = 0; i < spec->set_count; i++)
        sets[i] = make_set(&spec->sets[i], run);
    run->files = (struct files_workload){ .base.kind = &files_kind,
                                          .spec = spec,
                                          .sets = sets,
                                          .block_bytes = BLOCK_BYTES,
                                          .passes = run->passes,
                                          .verifies = run->verifies,
                                          .drops_cache = run->drops_cache };
    ck_assert(files_workload_init(&run->files, &err));
    run->files.base.content.kind = CONTENT_FRESH;
    world.run = run;
    world.log = open_memstream(&run->log, &log_bytes);
    run->outcome = drive(run, &run->files.base, run->pace, run->duration_ns);
    run->outcome.targets->name = "t";
    if (run->verifies && !run->outcome.error.text[0])
        read_back(run);
    fclose(world.log);
    return true;
}

struct scenario_run *scenario_run(struct scenario_run run)
{
    struct scenario_run *kept = test_keep(memory_copy(&run, 1, sizeof run));

    if (!scenario_run_try(kept))
        test_fail("%s", kept->outcome.error.text);
    return kept;
}

static size_t count_entries(int directory)
{
    DIR *listing = fdopendir(openat(directory, ".", O_RDONLY));
    size_t count = 0;

    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

/* Gives whether anything has the name. */
static bool expect_as_known(struct population *population, uint32_t index)
{
    char room[SET_NAME_BYTES];
    const char *name = population_name(population, index, room);
    struct stat seen;
    bool exists = fstatat(population_directory(population, index), name, &seen, 0) == 0;
    enum entry_type type = !exists                 ? HOLDS_NOTHING
                           : S_ISDIR(seen.st_mode) ? HOLDS_DIRECTORY
                                                   : HOLDS_FILE;
    uint64_t size_bytes = atomic_load(&population_entry(population, index)->size_bytes);

    if (population_claim(population, index, (struct wish){ type, .alone = true }) != CLAIM_MADE)
        test_fail("%s/%s is still claimed, or holds something else", population->set->path, name);
    if (type == HOLDS_FILE && size_bytes != (uint64_t)seen.st_size)
        test_fail("%s/%s has %jd bytes, not %" PRIu64, population->set->path, name,
                  (intmax_t)seen.st_size, size_bytes);
    return exists;
}

void expect_files_as_known(const struct scenario_run *run)
{
    for (size_t i = 0; i < run->files.spec->set_count; i++) {
        struct population *population = &run->files.populations[i];
        size_t known = 0, listed = 0;

        for (uint32_t index = 0; index < population->count; index++)
            known += expect_as_known(population, index);
        for (uint32_t leaf = 0; leaf < set_leaf_count(population->set); leaf++)
            listed += count_entries(population->set->leaf_fds[leaf]);
        ck_assert_uint_eq(listed, known);
    }
}
