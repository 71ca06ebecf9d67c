/* The recorder and those around it: the command, the processes that it attaches to, and the file
 * that it writes. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/version.h"
#include "e2e/recording.h"
#include "support/devices.h"

/* Commands */

TEST_CASES(a_command_keeps_its_streams_arguments_and_status, METHODS)
{
    const char *command = recorder(_i);
    struct ran ran = shell_expect(
        7,
        "echo in | %s --under w -- sh -c 'cat; echo \"$1\"; echo own >&2; echo >w/log; exit 7' "
        "sh '--out a b'",
        command);

    ck_assert_str_eq(ran.out, "in\n--out a b\n");
    assert_contains(ran.err, "own\n");
    assert_contains(ran.err, "log");
    assert_lacks(ran.err, "error");
    ck_assert_int_eq(strstr(ran.err, "timing is distorted") != NULL, _i == STRACE);
    shell_expect(128 + SIGUSR2, "%s -- sh -c 'kill -USR2 $$'", command);
}

TEST_CASES(a_command_inherits_nothing_of_the_recorder, METHODS)
{
    static const char look[] =
        "sh -c 'grep -E \"^Sig(Blk|Ign)\" /proc/self/status; ls /proc/$$/fd'";
    const char *command = recorder(_i);

    ck_assert_str_eq(shell_ok("trap '' HUP; %s -- %s <&-", command, look).out,
                     shell_ok("trap '' HUP; %s <&-", look).out);
}

TEST_CASES(a_command_that_cannot_be_run_leaves_the_old_trace, METHODS)
{
    const char *command = recorder(_i);

    assert_contains(shell_expect(127, "%s -- ./absent", command).err, "cannot run ./absent");
    shell_ok("test ! -e t && %s -- true && cp t copy", command);
    assert_contains(shell_expect(126, "%s -- ./copy", command).err, "cannot run ./copy");
    shell_ok("cmp t copy && ! ls t.*");
}

TEST_CASES(signals_reach_the_command, METHODS)
{
    struct job job = job_start("exec %s -- sh -c 'trap \"echo >w/last; exit 9\" TERM; echo ready; "
                               "while :; do sleep 0.05; done'",
                               recorder(_i));

    wait_until(strstr(job_out(job), "ready"));
    kill(job.pid, SIGTERM);
    expect_status(job_wait(job), 9);
    assert_contains(recording_listed(), "write last 0+1");
}

TEST_CASES(a_command_runs_on_after_the_seconds, METHODS)
{
    struct job job = job_start("mkfifo go; exec %s --under w --seconds 0.3 -- "
                               "sh -c 'read -r line <go; echo >w/late; exit 4'",
                               recorder(_i));

    wait_until(strstr(job_err(job), "runs on"));
    shell_ok("echo >go");
    expect_status(job_wait(job), 4);
    shell_ok("test -s w/late");
    ck_assert_uint_eq(recording_read("t").count, 0);
    ck_assert_uint_ge(recording_read("t").facts.span_ns, 300 * NS_PER_MS);
}

TEST_CASES(a_daemon_that_the_command_leaves_runs_on, METHODS)
{
    shell_ok("mkfifo go; %s -- sh -c '(read -r line <go; echo >w/late) &'", recorder(_i));
    shell_ok("echo >go");
    wait_until(access("w/late", F_OK) == 0);
}

/* Running processes */

struct server {
    struct job job;
    int orders_fd, done;
};

static struct server start_server(const char *name)
{
    ck_assert_int_eq(mkfifo(name, 0600), 0);

    struct server server = { .job = job_start("cd w && exec " SUBJECT " server <../%s", name) };

    server.orders_fd = open(name, O_WRONLY | O_CLOEXEC);
    wait_until(strstr(job_out(server.job), "done 0"));
    return server;
}

/* Its two threads and its child each write so often, at the offsets 0, 2 and 1. */
static void have_written(struct server *server, int count)
{
    const char *done = test_format("done %d\n", ++server->done);

    dprintf(server->orders_fd, "%d\n", count);
    wait_until(strstr(job_out(server->job), done));
}

static struct job attach(const char *command, const char *options)
{
    struct job job = job_start("exec %s --under w %s", command, options);

    wait_until(strstr(job_err(job), "recording into") || !job_running(job));
    if (strstr(job_err(job), "strace cannot attach") && geteuid() != 0)
        test_skip("strace may not attach to running processes here");
    return job;
}

static struct job attach_to(const char *command, const struct server *server)
{
    return attach(command, test_format("--pid %d", server->job.pid));
}

TEST_CASES(attaching_takes_all_threads_and_children_and_no_stranger, METHODS)
{
    const char *command = recorder(_i);
    struct server server = start_server("orders"), stranger = start_server("others");

    have_written(&server, 1);

    struct job job = attach_to(command, &server);

    have_written(&server, 10);
    have_written(&stranger, 100);
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 0);
    have_written(&server, 1000);

    struct recording recording = recording_read("t");
    unsigned by_offset[3] = { 0 };

    ck_assert_uint_eq(recording.count, 30);
    for (size_t i = 0; i < recording.count; i++) {
        const struct trace_event *event = &recording.events[i];

        ck_assert_str_eq(event->file.path, scratch_path("w/served"));
        ck_assert_int_eq((pid_t)event->thread == server.job.pid, event->offset == 0);
        by_offset[event->offset]++;
    }
    ck_assert(by_offset[0] == 10 && by_offset[1] == 10 && by_offset[2] == 10);
    ck_assert(!(recording.facts.caveats & TRACE_CUT));
}

TEST_CASES(a_file_that_was_open_before_keeps_its_flags, METHODS)
{
    const char *command = recorder(_i);
    struct job program = job_start("exec dd if=/dev/zero of=w/log bs=512 oflag=dsync");

    wait_until(shell("test -s w/log").status == 0);
    shell_ok("%s --under w --pid %d --seconds 0.5", command, (int)program.pid);
    kill(program.pid, SIGKILL);

    struct recording recording = recording_read("t");

    ck_assert_uint_gt(recording.count, 0);
    for (size_t i = 0; i < recording.count; i++)
        if ((recording.events[i].flags & (TRACE_SYNC | TRACE_NO_FLAGS)) != TRACE_SYNC)
            test_fail("write %zu is not durable", i);
}

TEST_CASES(a_flush_of_a_file_system_is_told_from_that_of_a_directory, METHODS)
{
    shell_ok("%s --under w -- sh -c 'sync w; sync -f w'", recorder(_i));

    struct recording recording = recording_read("t");
    char *flushes = NULL;

    for (size_t i = 0; i < recording.count; i++)
        if (recording.events[i].op == TRACE_FLUSH)
            text_append(&flushes, recording.events[i].flags & TRACE_FILE_SYSTEM ? "all " : "one ");
    ck_assert_pstr_eq(test_keep(flushes), "one all ");
}

TEST_CASES(several_processes_are_followed_until_the_last_ends, METHODS)
{
    const char *command = recorder(_i);
    struct server first = start_server("a"), second = start_server("b");
    struct job job = attach(
        command, test_format("--pid %d,%d --pid %d", first.job.pid, second.job.pid, first.job.pid));

    have_written(&first, 1);
    close(first.orders_fd);
    job_wait(first.job);
    have_written(&second, 2);
    close(second.orders_fd);
    expect_status(job_wait(job), 0);
    ck_assert_uint_eq(recording_count(recording_read("t"), TRACE_WRITE), 9);
}

TEST_CASES(the_recorder_does_not_follow_itself, METHODS)
{
    struct ran ran = shell("%s --pid $$ --seconds 0.3; exit", recorder(_i));

    if (strstr(ran.err, "strace cannot attach") && geteuid() != 0)
        test_skip("strace may not attach to running processes here");
    expect_status(ran, 0);
    ck_assert_uint_eq(recording_read("t").count, 0);
}

TEST_CASES(killing_the_recorder_spares_the_process_and_the_trace, METHODS)
{
    const char *command = recorder(_i);
    struct server server = start_server("orders");
    struct job job = attach_to(command, &server);

    have_written(&server, 10);
    wait_until(recording_read("t").count == 30);
    kill(job.pid, SIGKILL);
    job_wait(job);
    wait_until(shell("grep -q 'TracerPid:.0' /proc/%d/status", server.job.pid).status == 0);
    have_written(&server, 10);
    ck_assert_uint_ge(recording_read("t").count, 30);
    if (_i == EBPF)
        ck_assert(recording_read("t").facts.caveats & TRACE_CUT);
}

TEST_CASES(a_suspended_recorder_holds_nothing_up_and_counts_what_it_lost, METHODS)
{
    const char *command = recorder(_i);
    struct server server = start_server("orders");
    struct job job = attach(command, test_format("--buffer 64K --pid %d", server.job.pid));

    kill(job.pid, SIGSTOP);
    have_written(&server, 1000);
    kill(job.pid, SIGCONT);
    kill(job.pid, SIGTERM);

    struct ran ran = expect_status(job_wait(job), 0);
    struct recording recording = recording_read("t");

    ck_assert_uint_eq(recording.count + recording.facts.lost_events, 3000);
    ck_assert_int_eq(recording.facts.lost_events > 0, _i == EBPF);
    if (_i == EBPF)
        assert_contains(ran.err, units_count(recording.facts.lost_events).text);
}

/* The trace's file */

TEST(only_a_trace_or_an_empty_file_is_replaced)
{
    recorder(STRACE);
    shell_ok("echo precious >text && printf 'time,op,offset,length\\n0,read,0,1\\n' >csv && "
             "cp text text.was && cp csv csv.was && ln -s text link && ln -s absent dangling && "
             "mkfifo fifo && : >empty");

    static const char *const kept[] = {
        "text", "csv", "link", "dangling", "fifo", "w", "/dev/null"
    };

    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_contains(shell_expect(3, "diskspd-record --out %s -- touch ran", kept[i]).err,
                        kept[i]);
    shell_ok("cmp text text.was && cmp csv csv.was && test ! -e ran -a ! -e absent");
    shell_ok("chmod 666 empty && diskspd-record --out empty -- true && "
             "diskspd-record --out empty --under w -- mkdir w/d");
    ck_assert_uint_eq(recording_count(recording_read("empty"), TRACE_MAKE_DIRECTORY), 1);
    ck_assert_str_eq(shell_ok("stat -c %%a empty").out, "600\n");
}

TEST(a_trace_that_is_being_written_is_not_replaced)
{
    const char *command = recorder(STRACE);
    struct job job = job_start("exec %s -- sh -c 'echo ready; exec sleep 50'", command);

    wait_until(strstr(job_out(job), "ready"));
    assert_contains(shell_expect(1, "%s -- true", command).err, "in use");
}

TEST(under_sudo_the_trace_belongs_to_the_caller)
{
    skip_unless_root();
    ck_assert_str_eq(shell_ok("SUDO_UID=1234 SUDO_GID=567 %s -- true && stat -c '%%u %%g %%a' t",
                              recorder(STRACE))
                         .out,
                     "1234 567 600\n");
}

TEST_CASES(a_disk_that_fills_ends_the_recording_and_not_the_command, METHODS)
{
    const char *command = recorder(_i);

    mount_small("tmpfs", MIB, "small");

    struct job job = job_start("mkfifo go; exec %s --out small/t -- sh -c "
                               "'head -c 2M /dev/zero >small/filler; "
                               "until test -e stop; do sleep 0.05; done; echo unharmed'",
                               command);

    wait_until(strstr(job_err(job), "the recording failed"));
    write_text("stop", "");

    struct ran ran = expect_status(job_wait(job), 1);

    assert_contains(ran.err, "space");
    ck_assert_str_eq(ran.out, "unharmed\n");
    ck_assert(recording_read("small/t").facts.caveats & TRACE_CUT);
    assert_contains(shell_expect(1, "%s --out small/more -- touch ran", command).err, "no space");
    shell_ok("test ! -e ran -a ! -e small/more");
}

/* Rights and mistakes */

static const char *recorder_as_nobody(void)
{
    skip_unless_root();
    skip_unless_installed("setpriv");
    recorder(STRACE);
    shell_ok("cp \"$(command -v diskspd-record)\" . && chmod 777 . w diskspd-record");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups";
}

TEST(without_the_rights_it_runs_strace_and_says_why)
{
    const char *nobody = recorder_as_nobody();
    struct ran ran =
        shell_expect(5, "%s ./diskspd-record --out t -- sh -c 'echo >w/a; exit 5'", nobody);

    assert_contains(ran.err, "eBPF cannot be used: ");
    assert_contains(ran.err, "the timing is distorted");
    assert_contains(recording_listed(), "write a 0+1");
    assert_contains(shell_expect(1, "%s ./diskspd-record --out u --pid %d", nobody, getpid()).err,
                    "strace cannot attach");
    assert_contains(shell_expect(1, "%s ./diskspd-record --out u --with ebpf -- true", nobody).err,
                    "cannot record with eBPF");
    assert_contains(
        shell_expect(1, "%s env PATH=/absent ./diskspd-record --out u -- /bin/touch ran", nobody)
            .err,
        "strace is not installed");
    shell_ok("test ! -e u -a ! -e ran");
}

static const struct {
    const char *arguments;
    int status;
    const char *message;
} mistakes[] = {
    { "", 3, "--out FILE" },
    { "--out -- true", 3, "--out FILE" },
    { "--out t", 3, "either a command" },
    { "--out t --pid 1 -- true", 3, "either a command" },
    { "--out t --pid", 3, "--pid needs a value" },
    { "--out t --pid ''", 3, "--pid takes" },
    { "--out t --pid 1,x", 3, "--pid takes" },
    { "--out t --pid 4294967297", 3, "--pid takes" },
    { "--out t --pid 2147483647", 1, "there is no process 2147483647" },
    { "--out t --seconds 0 -- true", 3, "--seconds takes" },
    { "--out t --seconds nan -- true", 3, "--seconds takes" },
    { "--out t --seconds 5m -- true", 3, "--seconds takes" },
    { "--out t --buffer 100K -- true", 3, "--buffer takes" },
    { "--out t --with perf -- true", 3, "--with takes" },
    { "--out t --under '' -- true", 3, "--under takes" },
    { "--out t --loud -- true", 3, "unknown option '--loud'" },
    { "--out absent/t -- true", 1, "cannot create absent/t" },
};

TEST_EACH(a_mistake_is_named, mistakes)
{
    recorder(STRACE);
    assert_contains(
        shell_expect(mistakes[_i].status, "diskspd-record %s", mistakes[_i].arguments).err,
        mistakes[_i].message);
    shell_ok("test ! -e t");
}

TEST(the_manual_page_has_every_option)
{
    recorder(STRACE);
    assert_contains(shell_ok("diskspd-record --version").out,
                    "diskspd-record " DISKSPD_VERSION " (");
    shell_ok(
        "diskspd-record --help | grep -Eo '^  --[a-z]+' >options && test -s options && "
        "sed 's/\\\\-/-/g' \"$SOURCE_ROOT/packaging/diskspd-record.1.in\" >page && "
        "while read -r option; do grep -q -e \"^\\.BI* \\\"*$option\" page || exit; done <options");
}
