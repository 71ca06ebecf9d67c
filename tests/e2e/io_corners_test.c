/* Rare combinations and extreme values, where a figure or a verdict goes wrong most easily. */
#include <sys/resource.h>

#include "e2e/trial.h"
#include "support/devices.h"

#define VERIFY "diskspd -Rxml -W0 --set Verify=true "

static void assert_complete(const char *xml)
{
    ck_assert_str_eq(xpath_text(xml, "//Summary/@End"), "complete");
}

static void write_two_targets(const char *first, const char *second)
{
    write_text("p.xml", test_format("<Profile><TimeSpans><TimeSpan><Targets>"
                                    "<Target Name='a'>%s</Target><Target Name='b'>%s</Target>"
                                    "</Targets></TimeSpan></TimeSpans></Profile>",
                                    first, second));
}

/* Checking the one large block holds its thread up for milliseconds after the completion. */
TEST(the_window_of_passes_holds_all_that_was_counted)
{
    shell_ok(VERIFY "-c32M -b1M -w100 --set Passes=1 a.dat");
    write_two_targets("<Path>a.dat</Path><BlockSize>32M</BlockSize><Passes>1</Passes>"
                      "<Verify>true</Verify><RequestCount>1</RequestCount>",
                      "<Path>a.dat</Path><BlockSize>512</BlockSize><Rate>20000</Rate>"
                      "<RequestCount>1</RequestCount>");
    for (int run = 0; run < 3; run++) {
        const char *xml = shell_ok("diskspd -Rxml -X p.xml").out;

        ck_assert_double_le(xpath_metric(xml, "b.ios"),
                            20000 * xpath_number(xml, "//Summary/@Seconds") + 2);
    }
}

TEST(verify_follows_ranges_that_start_inside_a_block)
{
    assert_complete(shell_ok(VERIFY "-c1M -b64K -r -rdabs50/100K -w50 -d0.2 t.dat").out);
}

static const struct {
    const char *flags, *names;
} impossible[] = {
    { "-b4K -r -rdabs50/5000 --set Verify=true", "multiple of 512" },
    { "-b2G --set Verify=true", "bytes at most" },
    { "-b2G --set Passes=1", "bytes at most" },
    { "-b2G -Sm", "bytes at most" },
};

TEST_EACH(what_would_go_wrong_is_refused_before_a_file_is_made, impossible)
{
    assert_contains(shell_expect(3, "diskspd -c2G -w50 %s t.dat", impossible[_i].flags).err,
                    impossible[_i].names);
    shell_ok("test ! -e t.dat");
}

TEST(a_run_without_a_window_is_read_back)
{
    assert_complete(shell_ok("diskspd -Rxml -c1M -w100 -W0.05 -d0 --set Verify=true t.dat").out);
}

TEST(the_read_back_passes_a_cached_page_that_the_range_only_touches)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 64 * KIB,
                                         .stores_data = true,
                                         .cached = true,
                                         .faults = { { MODEL_LOSE, MODEL_WRITE, .nth = 1 } } });

    /* One target has put the page into the cache by the time that the other writes. */
    write_two_targets("<Path>m/disk</Path><BlockSize>1K</BlockSize><WriteRatio>100</WriteRatio>"
                      "<BaseFileOffset>1K</BaseFileOffset><MaxFileSize>2K</MaxFileSize>"
                      "<Passes>1</Passes><Verify>true</Verify><Throughput>10</Throughput>",
                      "<Path>m/disk</Path><BlockSize>4K</BlockSize><Passes>1</Passes>");
    assert_contains(shell_expect(1, "diskspd -X p.xml --overwrite %s", disk.path).err,
                    "verification failed at offset 1024");
}

TEST(direct_and_finer_cached_writes_to_one_device_are_read_back)
{
    const char *device = loop_device("image", 4 * MIB, 4096);

    write_two_targets("<Path>*1</Path><BlockSize>4K</BlockSize><MaxFileSize>1M</MaxFileSize>"
                      "<DisableOSCache>true</DisableOSCache>",
                      "<Path>*1</Path><BlockSize>512</BlockSize><StrideSize>8K</StrideSize>"
                      "<BaseFileOffset>2M</BaseFileOffset>");
    assert_complete(shell_ok(VERIFY "-X p.xml -d0.1 --set WriteRatio=100 %s", device).out);
}

TEST(a_flush_that_hangs_before_the_read_back_ends_the_run)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 64 * KIB,
                                         .stores_data = true,
                                         .faults = { { MODEL_HANG, MODEL_FLUSH, .nth = 1 } } });
    struct job job =
        trial_start(&disk, "-w100 -Su --set Verify=true --set Passes=1 --set IoTimeout=1");

    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);

    struct ran ran = expect_status(job_wait(job), 1);
    assert_contains(ran.err,
                    "m/disk: hung: it cannot be flushed before verifying (IoTimeout is 1 s)");
    ck_assert_str_eq(xpath_text(ran.out, "//Summary/@End"), "hung");
    assert_near(xpath_metric(ran.out, "ios"), 16, 0);
}

TEST(a_failed_write_back_before_the_read_back_fails_the_run)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 64 * KIB,
                                         .stores_data = true,
                                         .cached = true,
                                         .faults = { { MODEL_ERROR, MODEL_WRITE, .nth = 1 } } });

    assert_contains(trial_expect(1, &disk, "-w100 -Sm --set Verify=true --set Passes=1").err,
                    "cached writes were lost");
}

static const char *const heavy_read_backs[] = { "-c32M -b32M t.dat",
                                                "-c4K -b4K $(seq -f t%g 100)" };

TEST_EACH(the_read_back_takes_little_memory, heavy_read_backs)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    test_skip("a sanitizer takes memory of its own");
#endif
    struct rusage usage;

    shell_ok(VERIFY "-w100 -o1 --set Backend=io_uring --set Passes=1 %s", heavy_read_backs[_i]);
    getrusage(RUSAGE_CHILDREN, &usage);
    ck_assert_uint_lt((uint64_t)usage.ru_maxrss * KIB, 200 * MIB);
}

TEST(a_batch_is_no_larger_than_one_submission)
{
    const char *xml = shell_ok("diskspd -Rxml -c1M -b512 -w100 -W0 -d0.01 -o40000 "
                               "--set SubmitBatch=40000 t.dat")
                          .out;

    assert_near(xpath_number(xml, "//@SubmitBatch"), 32768, 0);
}
