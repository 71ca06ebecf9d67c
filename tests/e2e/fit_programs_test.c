/* Records real programs, fits them and runs the profiles. The model file system's log tells what
 * both the program and its profile did, so neither the recorder nor the fitter is believed. */
#include <signal.h>
#include <unistd.h>

#include "e2e/files_trial.h"
#include "e2e/recording.h"

#define TOLERANCE 0.15

/* The programs run on a slower model than their profiles, which must keep the pace even on a busy
 * machine. */
static const struct model quick = { .workers_only = true };

struct work {
    struct model_log log;
    double seconds;
};

/* For a chown, the kernel first asks FUSE for the file's mode. That stat is not the program's. */
static bool is_the_programs(const struct model_request *request, const void *end)
{
    return request->op != MODEL_STAT || request + 1 == end || request[1].op != MODEL_TOUCH;
}

/* What a program has asked since the model had seen so many requests. */
static struct model_log log_since(const struct model_disk *fs, size_t seen)
{
    struct model_log log = model_log(fs);

    log = model_fs_work((struct model_log){ log.requests + seen, log.count - seen });
    return model_where(log, is_the_programs, log.requests + log.count);
}

static double bytes_of(struct model_log log)
{
    double bytes = 0;

    for (size_t i = 0; i < log.count; i++)
        bytes += (double)log.requests[i].length;
    return bytes;
}

/* A recording lasts from the command's start to its end, which the model cannot see. */
static struct work record(const struct model_disk *fs, int method, const char *command)
{
    size_t seen = model_request_count(fs);

    shell_ok("%s --under %s -- %s", recorder(method), fs->path, command);
    return (struct work){ log_since(fs, seen), (double)recording_read("t").facts.span_ns / 1e9 };
}

static const char *fit(void)
{
    const char *profile = shell_ok("diskspd --fit t | tee p.xml").out;
    size_t lines = 0;

    for (const char *at = profile; (at = strchr(at, '\n')); at++)
        lines++;
    ck_assert_msg(lines > 10 && lines < 150, "%zu lines:\n%s", lines, profile);
    assert_lacks(profile, "secret");
    assert_lacks(profile, scratch_path(""));
    ck_assert_str_eq(shell_ok("diskspd --check p.xml").err, "");
    return profile;
}

static struct work run_profile(struct model model, const char *flags)
{
    struct model_disk fs = model_fs_start("candidate", model);
    struct trial trial = files_run(&fs, "%s", flags);

    ck_assert_str_ne(files_check(trial, "fileset"), "invalid");
    return (struct work){ trial.log, trial_seconds(trial) };
}

static void expect_close(const char *what, double fitted, double real)
{
    ck_assert_msg(fabs(fitted / real - 1) <= TOLERANCE,
                  "%s: the profile has %.1f, the program %.1f\n%s", what, fitted, real,
                  read_text("p.xml"));
}

/* Each operation that is at least 1% of either's work. Returns those. */
static unsigned expect_same_rates(struct work program, struct work profile)
{
    unsigned compared = 0;

    for (unsigned op = 1; op < MODEL_LOOKUP; op <<= 1) {
        struct model_log real = model_only(program.log, op), fitted = model_only(profile.log, op);

        if (real.count * 100 < program.log.count && fitted.count * 100 < profile.log.count)
            continue;
        compared |= op;
        expect_close(model_op_name(op), (double)fitted.count / profile.seconds,
                     (double)real.count / program.seconds);
        /* The model logs what a read asks for, even beyond the end of its file. */
        if (op == MODEL_WRITE || (op == MODEL_READ && bytes_of(real) > 512.0 * (double)real.count))
            expect_close(test_format("bytes of %s", model_op_name(op)),
                         bytes_of(fitted) / profile.seconds, bytes_of(real) / program.seconds);
    }
    return compared;
}

/* ---- SQLite ---- */

static const struct {
    const char *pragmas;
    enum model_op once_a_commit;
    unsigned ops;
    int commits, slow_commits;
} journal_modes[] = {
    { "PRAGMA journal_mode=DELETE;", MODEL_DELETE,
      MODEL_READ | MODEL_WRITE | MODEL_FLUSH | MODEL_FLUSH_DIRECTORY | MODEL_CREATE | MODEL_DELETE,
      150, 40 },
    /* Alone with its database, it needs no shared mapping, which the model does not have. */
    { "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL;", MODEL_FLUSH,
      MODEL_WRITE | MODEL_FLUSH, 700, 120 },
};

/* Rows in a table with an index, each in a transaction of its own. */
static const char *sqlite_command(int mode, int commits, const char *folder)
{
    skip_unless_installed("sqlite3");
    shell_ok(
        "sqlite3 %s/secret.db 'CREATE TABLE t(a INTEGER PRIMARY KEY, b); CREATE INDEX i ON t(b)'",
        folder);
    shell_ok("{ echo '%s PRAGMA synchronous=FULL;'; seq %d | "
             "sed 's/.*/INSERT INTO t(b) VALUES(& * 7919 %% 1009);/'; } >rows.sql",
             journal_modes[mode].pragmas, commits);
    return test_format("sqlite3 %s/secret.db <rows.sql", folder);
}

TEST_CASES(sqlite_is_fitted_to_its_own_rates, COUNT_OF(journal_modes) * METHODS)
{
    int mode = _i / METHODS;
    struct model_disk fs =
        model_fs_start("m", (struct model){ .service_us = 300, .durable_us = 500 });
    struct work program =
        record(&fs, _i % METHODS, sqlite_command(mode, journal_modes[mode].commits, "m"));

    ck_assert_int_eq(xpath_count(fit(), "//Target[@Name]"), 1);

    unsigned compared = expect_same_rates(program, run_profile(quick, "-d2"));

    ck_assert_uint_eq(compared & journal_modes[mode].ops, journal_modes[mode].ops);
}

/* Without the slowest tenth, in which the machine may have stalled. */
static double commits_a_second(struct model_log log, enum model_op once_a_commit)
{
    struct samples gaps = gaps_ms(model_only(log, once_a_commit));
    double most_ms = samples_quantile(gaps, 0.9), sum_ms = 0, count = 0;

    ck_assert_uint_ge(gaps.count, 20);
    for (size_t i = 0; i < gaps.count; i++) {
        sum_ms += gaps.values[i] <= most_ms ? gaps.values[i] : 0;
        count += gaps.values[i] <= most_ms;
    }
    return 1000 * count / sum_ms;
}

TEST_EACH(a_fit_on_a_fast_disk_predicts_sqlite_on_a_slow_one, journal_modes)
{
    struct model slow = { .service_us = 1500, .durable_us = 5000 };
    int commits = journal_modes[_i].slow_commits;
    const char *record_into_t = recorder(EBPF);

    hurry();
    shell_ok("%s -- %s", record_into_t, sqlite_command(_i, commits, "w"));
    fit();

    struct model_disk fs = model_fs_start("m", slow);
    const char *command = sqlite_command(_i, commits, "m");
    size_t seen = model_request_count(&fs);

    shell_ok("%s", command);
    slow.workers_only = true;
    expect_close(
        "commits a second",
        commits_a_second(run_profile(slow, "--set Rate= -d2").log, journal_modes[_i].once_a_commit),
        commits_a_second(log_since(&fs, seen), journal_modes[_i].once_a_commit));
}

/* ---- tar ---- */

TEST_CASES(unpacking_a_source_tree_is_fitted_to_its_own_rates, METHODS)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .service_us = 200 });

    shell_ok("tar -C \"$SOURCE_ROOT\" -cf secret.tar src tests/unit tests/e2e && mkdir m/secret");
    shell_ok("dd if=secret.tar of=m/secret.tar bs=1M");

    struct work program = record(&fs, _i, "tar -C m/secret -xf m/secret.tar");
    unsigned wanted = MODEL_READ | MODEL_WRITE | MODEL_CREATE | MODEL_CLOSE | MODEL_TOUCH;

    ck_assert_str_eq(xpath_text(fit(), "//Scenario[1]/*[1]/@Set"), "files");
    ck_assert_uint_eq(expect_same_rates(program, run_profile(quick, "")) & wanted, wanted);
}

/* ---- fio ---- */

TEST(fio_on_io_uring_becomes_a_block_target)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .service_us = 4000 });

    skip_unless_installed("fio");
    if (shell("fio --name=a --filename=a --size=4k --ioengine=io_uring").status != 0)
        test_skip("fio cannot use io_uring here");
    shell_ok("dd if=/dev/zero of=m/secret bs=1M count=32");

    struct work program =
        record(&fs, EBPF,
               "fio --name=a --filename=m/secret --size=32m --ioengine=io_uring --direct=1 "
               "--iodepth=8 --rw=randread --bssplit=4k/75:32k/25 --runtime=2 --time_based "
               "--name=b --filename=m/secret --size=32m --ioengine=io_uring --direct=1 "
               "--iodepth=1 --rw=randwrite --bs=16k --runtime=2 --time_based");
    const char *profile = fit();

    ck_assert_int_eq(xpath_count(profile, "//Scenario"), 0);
    ck_assert_str_eq(xpath_text(profile, "//DisableOSCache"), "true");
    ck_assert_str_eq(xpath_text(profile, "//FileSize"), "32M");
    ck_assert_str_eq(xpath_text(profile, "//Size[@For='write']"), "16K");
    ck_assert_int_eq(xpath_count(profile, "//Random"), 1);
    ck_assert_int_eq(xpath_count(profile, "//Distribution"), 0);
    ck_assert_uint_eq(expect_same_rates(program, run_profile(quick, "-d2")),
                      MODEL_READ | MODEL_WRITE);
}

/* ---- PostgreSQL ---- */

/* It refuses to run as root. Its socket lies in the scratch folder, and it has no other. */
#define AS_SERVER                                                                                  \
    "PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1):$PATH "                                   \
    "setpriv --reuid=65534 --regid=65534 --clear-groups "
#define PGBENCH AS_SERVER "pgbench -h \"$PWD/socket\" -U bench "

TEST_LONG(postgresql_under_pgbench_is_fitted_to_its_own_rates)
{
    const char *record_into_t = recorder(EBPF);

    skip_unless_root();
    if (shell(AS_SERVER "sh -c 'initdb -V && pgbench -V'").status != 0)
        test_skip("PostgreSQL is not installed");

    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_FLUSH, 3000 } } });

    shell_ok("chmod go+x . && mkdir m/secret socket && chown 65534 m/secret socket");
    if (shell(AS_SERVER "ls \"$PWD/socket\"").status != 0)
        test_skip("another user cannot reach the scratch folder");
    shell_ok(AS_SERVER "initdb -D m/secret -A trust -U bench --no-sync --no-locale");

    /* The tables do not fit in its buffers, so it reads and writes them too. */
    struct job server = job_start("exec env " AS_SERVER "postgres -D m/secret -k \"$PWD/socket\" "
                                  "-c listen_addresses= -c shared_buffers=2MB -c autovacuum=off");

    wait_until(strstr(job_err(server), "ready to accept"));
    shell_ok(PGBENCH "-i postgres");

    struct job recording = job_start("exec %s --under m --pid %d", record_into_t, (int)server.pid);

    wait_until(strstr(job_err(recording), "recording into"));

    size_t seen = model_request_count(&fs);

    shell_ok(PGBENCH "-n -N -c 4 -T 3 postgres");

    struct work program = { .log = log_since(&fs, seen) };

    kill(recording.pid, SIGINT);
    job_wait(recording);
    kill(server.pid, SIGQUIT);
    job_wait(server);
    program.seconds = (double)recording_read("t").facts.span_ns / 1e9;

    const char *profile = fit();
    unsigned wanted = MODEL_READ | MODEL_WRITE | MODEL_FLUSH;

    ck_assert_str_eq(xpath_text(profile, "//Target[@Name='data']/BlockSize"), "8K");
    ck_assert_str_eq(xpath_text(profile, "//Target[@Name='log']//Scenario[1]/@Name"),
                     "transaction");
    ck_assert_int_eq(xpath_count(profile, "//Target[@Name='log']/ThreadsPerFile"), 0);
    ck_assert_uint_eq(expect_same_rates(program, run_profile(quick, "-d3")) & wanted, wanted);
}
