/* What a replay delivers, judged by the model disk's log. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/rng.h"
#include "e2e/trial.h"
#include "trace/writer.h"

#define HEADER "time,op,offset,length\n"
#define REPLAY(disk, flags, ...) trial_run(disk, "-Su --set Replay=t.csv " flags, ##__VA_ARGS__)

enum { COUNT = 300, GAP_US = 8000 };

/* Reads of 4 KiB, one block after another. */
static void write_reads(int count, double gap_s)
{
    struct strbuf text;

    strbuf_open(&text);
    fputs(HEADER, text.stream);
    for (int i = 0; i < count; i++)
        fprintf(text.stream, "%.6f,read,%d,4096\n", i * gap_s, i % 10000 * 4096);
    strbuf_close(&text);
    write_text("t.csv", test_keep(text.text));
}

/* Its clock starts at 100 s, and every tenth line stands after the one that follows it. */
static struct model_request *write_mix(unsigned ops)
{
    struct model_request *wanted = test_keep(memory_zeroed(COUNT, sizeof *wanted));
    const char *lines[COUNT];
    struct rng rng = rng_seeded(1);
    char *text = text_copy(HEADER);

    for (int i = 0; i < COUNT; i++) {
        do
            wanted[i].op = 1U << rng_below(&rng, 4);
        while (!(wanted[i].op & ops));
        if (wanted[i].op != MODEL_FLUSH) {
            wanted[i].offset = rng_below(&rng, 10000) * BLOCK;
            wanted[i].length = (1 + rng_below(&rng, 16)) * BLOCK;
        }
        lines[i] = test_format("%.6f,%s,%ju,%ju\n", 100 + i * GAP_US / 1e6,
                               model_op_name(wanted[i].op), wanted[i].offset, wanted[i].length);
    }
    for (int i = 0; i < COUNT; i++)
        text_append(&text, "%s", lines[i % 10 >= 8 ? i ^ 1 : i]);
    write_text("t.csv", test_keep(text));
    return wanted;
}

static bool is_same(const struct model_request *a, const struct model_request *b)
{
    return a->op == b->op &&
           (a->op == MODEL_FLUSH || (a->offset == b->offset && a->length == b->length));
}

static const struct {
    const char *flags;
    unsigned ops;
    double speed;
} exact[] = {
    { "-o1", MODEL_READ | MODEL_WRITE | MODEL_FLUSH | MODEL_TRIM, 1 },
    { "-o1 --set Backend=io_uring --set Load=200",
      MODEL_READ | MODEL_WRITE | MODEL_FLUSH | MODEL_TRIM, 2 },
    { "--set Backend=libaio --set Load=200", MODEL_READ | MODEL_WRITE, 2 },
    { "--set Load=200", MODEL_READ | MODEL_WRITE, 2 },
};

TEST_EACH(the_requests_come_exactly_and_on_time, exact)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 300 });
    const struct model_request *wanted = write_mix(exact[_i].ops);
    double gap_ms = GAP_US / 1e3 / exact[_i].speed;

    hurry();

    struct trial trial = REPLAY(&disk, "%s", exact[_i].flags);
    struct samples lags = samples_new(COUNT);
    bool is_queued = !strstr(exact[_i].flags, "-o1"), seen[COUNT] = { false };
    size_t moved = 0;

    ck_assert_uint_eq(trial.log.count, COUNT);
    for (size_t i = 0, first = 0; i < COUNT; i++) {
        size_t k = first;

        /* After a stall of the machine, the kernel's helpers may pass a queue on in any order. */
        while (is_queued && k + 1 < COUNT &&
               (seen[k] || !is_same(&trial.log.requests[i], &wanted[k])))
            k++;
        ck_assert_msg(!seen[k] && is_same(&trial.log.requests[i], &wanted[k]), "request %zu", i);
        seen[k] = true;
        moved += k != i;
        while (first + 1 < COUNT && seen[first])
            first++;
        lags.values[k] = (double)trial.log.requests[i].arrival_ns / 1e6 - (double)k * gap_ms;
    }
    ck_assert_uint_le(moved, COUNT / 5);
    assert_between(samples_quantile(lags, 0.75) - samples_quantile(lags, 0), 0,
                   0.03 * COUNT * gap_ms);
    assert_between(trial_seconds(trial) * 1e3, (COUNT - 1) * gap_ms, COUNT * gap_ms + 300);
    ck_assert_str_eq(xpath_text(trial.xml, "//Check[@Id='replay']/@Status"), "ok");
    assert_valid(trial.xml, "schema/results.xsd");
}

/* One channel of 20 ms gets a request every 10 ms, so the last of 30 waits for 29 times 10 ms. */
TEST(a_slow_disk_shows_as_latency_from_the_due_time)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000, .channels = 1 });

    write_reads(30, 0.01);

    struct trial trial =
        trial_expect(5, &disk, "-Su --set Replay=t.csv -o1 --require 'service.mean<1s'");

    assert_between(xpath_metric(trial.xml, "max"), 310, 700);
    assert_between(xpath_metric(trial.xml, "service.p50"), 20, 30);
    assert_contains(xpath_text(trial.xml, "//Summary/Check[@Id='rate']"), "not delivered in time");
    ck_assert_int_eq(trial.log.requests[0].open_flags & O_ACCMODE, O_RDONLY);
}

/* 200 a second are asked of a disk that does 100, and the queue forms inside it. */
TEST(a_queue_inside_the_storage_is_no_excuse_for_running_late)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 1 });

    write_reads(50, 0.005);

    struct trial trial = trial_expect(5, &disk, "-Su --set Replay=t.csv --require 'mean<10s'");

    assert_between(xpath_metric(trial.xml, "shortfall"), 20, 50);

    /* At 120 a second, and with the queue half built in the warm-up. */
    write_reads(120, 1.0 / 120);
    trial_expect(5, &disk, "-Su --set Replay=t.csv -W0.5 --require 'mean<10s'");
}

TEST(requests_that_all_fall_due_at_once_count_their_wait)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 1 });

    write_reads(30, 0);
    assert_between(xpath_metric(REPLAY(&disk, "-o1 -L").xml, "max"), 300, 3000);
}

TEST(a_part_of_a_trace_is_suspect)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_reads(3000, 0.0001);
    ck_assert_str_eq(
        xpath_text(REPLAY(&disk, "-d0.1").xml, "//Summary/Check[@Id='replay']/@Status"), "suspect");
    shell_ok("gzip <t.csv | head -c 5000 >cut && mv cut t.csv");
    assert_contains(
        xpath_text(REPLAY(&disk, "").xml, "//Summary/Check[@Id='replay'][@Status='suspect']"),
        "cut short");
}

TEST(concurrent_requests_are_in_flight_together)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 200000 });

    write_reads(40, 0.0001);
    ck_assert_uint_eq(model_peak_depth(REPLAY(&disk, "").log), 40);
}

TEST(a_duration_cuts_it_and_what_was_due_counts)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000, .channels = 1 });

    write_reads(200000, 0.000002);

    struct trial trial = REPLAY(&disk, "-o1 -d0.3 -L");

    assert_near(xpath_number(trial.xml, "//Load/@Due"), 150000, 10);
    assert_near(xpath_metric(trial.xml, "backlog"), 150000 - trial.log.count, 10);
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/Check[@Id='rate']/@Status"), "suspect");
    write_reads(3, 0.01);
    assert_between(trial_seconds(REPLAY(&disk, "-d30")), 0.06, 5);
}

TEST_EACH(a_flush_waits_for_the_writes_before_it, queued_backends)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .times = { { MODEL_WRITE, 50000 }, { MODEL_READ, 600000 } } });

    write_text("t.csv", HEADER "0,read,65536,4096\n0.001,write,0,4096\n0.002,flush,0,0\n");

    struct trial trial = REPLAY(&disk, "-L %s", queued_backends[_i]);
    const struct model_request *flush = model_only(trial.log, MODEL_FLUSH).requests;

    ck_assert_uint_ge(flush->arrival_ns, model_only(trial.log, MODEL_WRITE).requests->reply_ns);
    assert_between(xpath_metric(trial.xml, "flush.max"), 49, 1000);
}

static void write_native(const struct trace_event *events, size_t count, uint64_t lost)
{
    int fd = open("t.csv", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    struct error err;
    struct trace_writer *writer = trace_writer_open(fd, "t.csv", &err);

    for (size_t i = 0; i < count; i++) {
        struct trace_event event = events[i];

        event.time_ns = i * 10 * NS_PER_MS;
        event.file.key = trace_key(event.file.path);
        event.to = (struct trace_file){ "", trace_key("") };
        ck_assert(trace_write(writer, &event, &err));
    }
    ck_assert(trace_write_state(writer, NS_PER_S, lost, 0, &err));
    ck_assert(lost > 0 ? trace_writer_flush(writer, &err) : trace_writer_finish(writer, &err));
    trace_writer_free(writer);
    close(fd);
}

TEST_EACH(durable_writes_stay_so_and_other_events_are_passed_over, all_backends)
{
    static const struct trace_event events[] = {
        { .op = TRACE_OPEN, .file.path = "/a" },
        { .op = TRACE_WRITE, .length = 4096, .file.path = "/a", .flags = TRACE_FAILED },
        { .op = TRACE_READ, .file.path = "/b" },
        { .op = TRACE_FLUSH_RANGE, .length = 4096, .file.path = "/a" },
        { .op = TRACE_WRITE, .offset = 4096, .length = 4096, .file.path = "/a" },
        { .op = TRACE_WRITE,
          .offset = 8192,
          .length = 4096,
          .file.path = "/a",
          .flags = TRACE_SYNC },
    };
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_native(events, COUNT_OF(events), 7);

    struct trial trial = REPLAY(&disk, "-o1 %s", all_backends[_i]);
    struct model_log log = model_only(trial.log, MODEL_READ | MODEL_WRITE);

    ck_assert_str_eq(offsets_kib(log, log.count), "4 8");
    ck_assert(!(log.requests[0].open_flags & O_DSYNC) && log.requests[1].open_flags & O_DSYNC);
    assert_contains(trial.err, "lost 7 of its events");
    assert_contains(trial.err, "ends in the middle");
}

TEST(disks_are_listed_and_chosen_or_laid_side_by_side)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_text("t.csv", "0,web,0,Read,1048576,4096,10\n100000,web,1,Read,8192,4096,10\n"
                        "200000,web,0,Read,0,4096,10\n");

    const char *list = shell_expect(3, "diskspd --set Replay=t.csv %s", disk.path).err;
    const char *name = strstr(list, "(2 requests), \"");

    ck_assert_msg(name, "%s", list);
    name += strlen("(2 requests), \"");
    ck_assert_uint_eq(model_request_count(&disk), 0);
    REPLAY(&disk, "-o1 --set 'ReplayDisk=%.*s'", (int)strcspn(name, "\""), name);
    ck_assert_str_eq(offsets_kib(REPLAY(&disk, "-o1 --set ReplayDisk=all").log, 4),
                     "8 1024 1036 0");
    assert_contains(shell_expect(3, "diskspd --set Replay=t.csv --set ReplayDisk=x t").err,
                    "no requests to the disk \"x\"");
}

TEST(offsets_are_folded_into_the_range)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_text("t.csv", HEADER "0,read,4096,4096\n0,read,1056768,4096\n0,read,1044480,8192\n");

    struct trial trial = REPLAY(&disk, "-o1 -B1M -f2M");

    ck_assert_str_eq(offsets_kib(trial.log, 3), "1028 1032 2040");
    ck_assert_uint_eq(trial.log.requests[2].length, 8192);
    assert_contains(trial.err, "folded");
}

TEST(a_trace_without_times_runs_flat_out_or_at_a_share_of_that)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000 });

    write_reads(60, 0);
    shell_ok("cut -d, -f2- t.csv >untimed && mv untimed t.csv");

    struct trial trial = REPLAY(&disk, "-o2");

    ck_assert_int_eq(xpath_count(trial.xml, "//Load/@OpenLoop"), 0);
    assert_between(trial_seconds(trial), 0.3, 0.8);
    trial = REPLAY(&disk, "-o2 --set Load=50");
    assert_between(trial_seconds(trial), 59 / (xpath_metric(trial.xml, "most_ops") / 2), 2);
    ck_assert_uint_eq(trial.log.count, 180);
}

TEST(a_failed_request_is_counted_and_the_rest_follow)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { { MODEL_ERROR, MODEL_WRITE, .nth = 1 } } });

    write_text("t.csv",
               HEADER "0,write,0,4096\n0,flush,0,0\n0.01,write,4096,4096\n0.4,write,8192,4096\n");

    struct trial trial = trial_expect(
        4, &disk, "-Su --set Replay=t.csv --set OnError=continue --require 'errors<1'");

    ck_assert_str_eq(offsets_kib(model_only(trial.log, MODEL_WRITE), 3), "0 4 8");
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/Check[@Id='replay']/@Status"), "suspect");
}

TEST(a_trace_longer_than_the_ring_is_replayed_whole)
{
    write_reads(200000, 0.000005);

    const char *xml = shell_ok("diskspd -Rxml -c40M --set Replay=t.csv t.dat").out;

    ck_assert_double_eq(xpath_metric(xml, "read.ios"), 200000);
}

TEST(a_trace_that_changes_in_mid_run_fails_it)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    write_reads(100, 0.01);

    struct job job = trial_start(&disk, "-Su --set Replay=t.csv --require 'errors<1'");

    trial_await(&disk, job, 1);
    write_text("t.csv", HEADER "0,write,0,4096\n");

    struct trial trial = trial_end(&disk, job, 1);

    assert_contains(trial.err, "has changed");
    ck_assert_uint_eq(model_only(trial.log, MODEL_WRITE).count, 0);
}
