/* A trace holds what the program did: by the program's own account, the model file system's log and
 * fio's figures. */
#include <stdlib.h>

#include "e2e/recording.h"
#include "support/devices.h"
#include "support/model_fs.h"

enum { SUBJECT_SKIPS = 77 };

/* Gives the events that the script says it must become. */
static const char *run_script(int method, const char *script, const char *options)
{
    const char *command = recorder(method);
    struct ran ran = shell("cd w && %s %s -- " SUBJECT " %s", command, options, script);

    if (ran.status == SUBJECT_SKIPS)
        test_skip("%.*s", (int)strcspn(ran.err, "\n"), ran.err);
    return expect_status(ran, 0).out;
}

static void expect_events(int method, const char *expected)
{
    /* strace tells no sizes, nor whether a file is new, nor where in a mapping a flush is. */
    const char *blur = method == EBPF ? ""
                                      : "s/ size=.*//; s/created/may-create/; s/ may-create//; "
                                        "s/^fsync a [0-9+]*/fsync a/";

    write_text("expected", expected);
    write_text("recorded", recording_listed());
    shell_ok("sed -i '%s' expected recorded && diff expected recorded", blur);
}

static const struct {
    int method;
    const char *script;
} scripts[] = {
    { EBPF, "files" }, { STRACE, "files" }, { EBPF, "aio" },
    { STRACE, "aio" }, { EBPF, "uring" },   { EBPF, "uring-polled" },
};

TEST_EACH(known_calls_become_their_events_and_never_their_data, scripts)
{
    int method = scripts[_i].method;
    const char *expected = run_script(method, scripts[_i].script, "--under .");
    struct recording recording = recording_read("t");

    expect_events(method, expected);
    ck_assert_uint_eq(recording.facts.caveats, method == STRACE ? TRACE_SLOWED : 0);
    for (size_t i = 0; i < recording.count; i++) {
        ck_assert_uint_gt(recording.events[i].duration_ns, 0);
        ck_assert_uint_le(recording.events[i].time_ns, recording.facts.span_ns);
    }
    ck_assert_uint_lt(recording.facts.span_ns, 60 * NS_PER_S);
    shell_ok("grep -q SECRET w/a && ! gzip -cdf t | grep -q SECRET");
}

TEST_CASES(what_is_not_storage_is_left_out, METHODS)
{
    run_script(_i, "no-storage", "");

    const char *rest = strstr(recording_listed(), "mkdir begin");

    ck_assert_str_eq(rest, "mkdir begin directory\n");
}

static const struct {
    int method;
    const char *script;
} unseen[] = { { EBPF, "uring-by-name" },
               { EBPF, "uring-without-completion" },
               { STRACE, "uring" } };

TEST_EACH(requests_of_io_uring_that_are_not_seen_are_owned_up_to, unseen)
{
    run_script(unseen[_i].method, unseen[_i].script, "--under .");
    ck_assert(recording_read("t").facts.caveats & TRACE_UNSEEN_IO_URING);
}

TEST_CASES(a_32_bit_call_is_not_taken_for_another, METHODS)
{
    run_script(_i, "32-bit", "--under .");
    assert_lacks(recording_listed(), "close");
    if (_i == STRACE)
        assert_contains(recording_listed(), "read a");
    else
        ck_assert(recording_read("t").facts.caveats & TRACE_UNSEEN_32_BIT);
}

TEST_CASES(under_takes_whole_names_through_links_and_several_times, METHODS)
{
    const char *command = recorder(_i);

    shell_ok("cd w && mkdir a ab c && ln -s c link && %s --under a/ --under link -- "
             "sh -c ': >a/1; : >ab/2; : >c/3; : >4'",
             command);

    const char *listed = recording_listed();

    assert_contains(listed, "open a/1 ");
    assert_contains(listed, "open c/3 ");
    ck_assert_uint_eq(recording_count(recording_read("t"), TRACE_OPEN), 2);
}

TEST_CASES(any_bytes_in_a_name_are_kept, METHODS)
{
    static const char name[] = "a \"b\"\n<c>, \\ \xff (deleted).d";
    const char *command = recorder(_i);

    write_text(test_format("w/%s", name), "x");
    shell_ok("cd w && %s --under . -- sh -c 'cat a*; rm a*'", command);
    assert_contains(recording_listed(), test_format("read %s 0+1", name));
    assert_contains(recording_listed(), test_format("delete %s\n", name));
}

TEST(a_path_that_is_too_long_is_counted_as_lost)
{
    const char *command = recorder(EBPF);

    shell_ok("cd w && %s --under . -- bash -c 'd=$(printf %%0200d 0); "
             "for i in $(seq 22); do mkdir $d && cd $d || exit; done'; rm -r 0*",
             command);
    ck_assert_uint_ge(recording_read("t").facts.lost_events, 2);
}

TEST(paths_cross_mounts_and_are_those_of_the_programs_own_namespace)
{
    const char *command = recorder(EBPF);

    skip_unless_root();
    shell_ok("mkdir w/m w/bound");
    write_text("w/script", "set -e; mount -t tmpfs none m; mkdir m/d; ln -s d m/link\n"
                           "mount --bind m/d bound; : >m/d/1; : >bound/2; rm bound/2\n"
                           "test -e m/link/1; read -r line </dev/null || sleep 0.5");
    shell_ok("cd w && %s --under . -- unshare -m sh script", command);

    const char *listed = recording_listed();

    assert_contains(listed, "open m/d/1 created");
    assert_contains(listed, "open bound/2 created");
    assert_contains(listed, "delete bound/2\n");
    assert_contains(listed, "stat m/d/1 named");
}

TEST(threads_have_the_numbers_of_the_recorders_pid_namespace)
{
    const char *command = recorder(EBPF);

    skip_unless_root();

    /* The leak checker cannot work in a namespace's first process. */
    struct ran ran = shell_ok("cd w && unshare -pf --mount-proc sh -c "
                              "'%s --under . -- sh -c \": >a; echo \\$\\$\"; exit'",
                              command);

    ck_assert_int_eq(recording_read("t").events[0].thread, strtol(ran.out, NULL, 10));
}

TEST(a_block_device_has_its_size_and_its_discards)
{
    const char *command = recorder(EBPF), *device = loop_device("image", 8 * MIB, 0);

    skip_unless_installed("blkdiscard");
    shell_ok("%s --under %s -- sh -c 'dd if=/dev/zero of=%s bs=4096 seek=3 count=1 oflag=direct; "
             "blkdiscard -o 8192 -l 4096 %s'",
             command, device, device, device);
    assert_contains(recording_listed(),
                    test_format("write %s 12288+4096 direct device size=8388608\n", device));
    assert_contains(recording_listed(), test_format("trim %s 8192+4096 device", device));
}

TEST_CASES(the_model_file_system_gets_what_the_trace_says, METHODS)
{
    static const struct {
        enum trace_op op;
        unsigned model_ops;
        size_t count;
    } kinds[] = {
        { TRACE_WRITE, MODEL_WRITE, 15 },
        { TRACE_FLUSH, MODEL_FLUSH, 5 },
        { TRACE_RENAME, MODEL_RENAME, 5 },
        { TRACE_DELETE, MODEL_DELETE, 5 },
        { TRACE_OPEN, MODEL_CREATE | MODEL_OPEN, 5 },
        { TRACE_MAKE_DIRECTORY, MODEL_MKDIR, 1 },
    };
    const char *command = recorder(_i);
    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_WRITE, 3000 } } });

    shell_ok("%s --under m -- sh -ec 'mkdir m/d; for i in 1 2 3 4 5; do "
             "dd if=/dev/zero of=m/d/$i bs=${i}000 seek=$i count=3 conv=fsync,notrunc; "
             "mv m/d/$i m/$i; rm m/$i; done'",
             command);

    struct recording recording = recording_read("t");
    struct model_log log = model_log(&fs), writes = model_only(log, MODEL_WRITE);
    const struct model_request *request = writes.requests;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        ck_assert_uint_eq(model_only(log, kinds[i].model_ops).count, kinds[i].count);
        ck_assert_uint_eq(recording_count(recording, kinds[i].op), kinds[i].count);
    }

    /* Each call encloses its request, on a clock that differs from the model's by a constant. */
    int64_t least_shift = INT64_MIN, most_shift = INT64_MAX;

    for (const struct trace_event *event = recording.events;
         event < recording.events + recording.count; event++) {
        if (event->op != TRACE_WRITE)
            continue;
        ck_assert_uint_eq(event->offset, request->offset);
        ck_assert_uint_eq(event->length, request->length);
        ck_assert_int_eq(event->thread, request->thread);
        ck_assert_uint_ge(event->duration_ns, 3 * NS_PER_MS);

        int64_t early = (int64_t)(request->arrival_ns - event->time_ns);
        int64_t late = (int64_t)(request->reply_ns - event->time_ns - event->duration_ns);

        most_shift = early < most_shift ? early : most_shift;
        least_shift = late > least_shift ? late : least_shift;
        request++;
    }
    if (_i == EBPF)
        ck_assert_int_le(least_shift, most_shift);
}

static const struct {
    int method;
    const char *engine;
    bool is_queued;
} engines[] = {
    { EBPF, "psync", false },   { STRACE, "sync", false },
    { EBPF, "libaio", true },   { STRACE, "libaio", true },
    { EBPF, "io_uring", true }, { EBPF, "io_uring --registerfiles --sqthread_poll", true },
};

TEST_EACH(fio_agrees_with_its_trace, engines)
{
    skip_unless_installed("fio");

    const char *command = recorder(engines[_i].method);
    struct model_disk disk = model_start("m", (struct model){ .service_us = 2000 });
    struct ran ran = shell("%s --under m -- fio --name=j --filename=%s --size=4m --io_size=1m "
                           "--rw=randrw --bsrange=4k-16k --direct=1 --iodepth=4 --iodepth_batch=2 "
                           "--write_iolog=log --ioengine=%s",
                           command, disk.path, engines[_i].engine);

    if (ran.status != 0 && strstr(ran.out, "io_queue_init"))
        test_skip("fio cannot use %s here", engines[_i].engine);
    expect_status(ran, 0);

    struct recording recording = recording_read("t");
    int64_t spare_ns = 0;

    assert_contains(ran.out, test_format("issued rwts: total=%zu,%zu,",
                                         recording_count(recording, TRACE_READ),
                                         recording_count(recording, TRACE_WRITE)));
    write_text("listed", recording_listed());
    shell_ok("awk '$3 == \"read\" || $3 == \"write\" { print $3, $4 \"+\" $5 }' log | sort >a && "
             "awk '$1 == \"read\" || $1 == \"write\" { print $1, $3 }' listed | sort >b && "
             "test -s a && diff a b");
    for (const struct trace_event *event = recording.events;
         event < recording.events + recording.count; event++) {
        if (event->op != TRACE_READ && event->op != TRACE_WRITE)
            continue;
        ck_assert_uint_eq(event->flags, TRACE_DIRECT | (engines[_i].is_queued ? TRACE_ASYNC : 0));
        spare_ns += (int64_t)(event->duration_ns - 2 * NS_PER_MS);

        /* strace starts to time a call some while after it has stamped it, so the end of a
         * request can come out early. */
        if (engines[_i].method == EBPF || !engines[_i].is_queued)
            ck_assert_uint_ge(event->duration_ns, 2 * NS_PER_MS);
    }
    ck_assert_int_gt(spare_ns, 0);
}

TEST(requests_of_libaio_that_are_reaped_without_a_call_are_kept)
{
    skip_unless_installed("fio");

    const char *command = recorder(EBPF);
    struct ran ran = shell_ok("truncate -s 400K w/f && %s --under w -- fio --name=j --filename=w/f "
                              "--ioengine=libaio --iodepth=4 --userspace_reap "
                              "--iodepth_batch_complete_min=0",
                              command);

    assert_contains(ran.err, "of libaio's requests was not seen");
    ck_assert_uint_eq(recording_count(recording_read("t"), TRACE_READ), 100);
}
