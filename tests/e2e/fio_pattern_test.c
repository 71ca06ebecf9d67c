/* Which requests jobs issue and what they write. The expected offsets, counts and bytes are those
 * of fio 3.33. */
#include <fcntl.h>
#include <stdlib.h>

#include "base/noise.h"
#include "e2e/trial.h"

static struct ran translate(int status, const char *job)
{
    write_text("j.fio", test_format("[j]\nfilename=f\n%s\n", job));
    return shell_expect(status, "diskspd -X j.fio -Rpxml");
}

static const struct {
    const char *job, *holds;
} translations[] = {
    { "size=1m\nrw=randread",
      "Random = 4096 and Shuffle = 'true' and Passes = 1 and not(WholeBlocks | TargetSeed)" },
    { "rw=randrw\nrwmixwrite=10\nrwmixread=70\nnorandommap\nloops=3",
      "WriteRatio = 30 and Shuffle = 'false' and Passes = 3" },
    { "rw=write\nrwmixread=70\nbs=4k,64k",
      "WriteRatio = 100 and BlockSize = 65536 and WholeBlocks" },
    { "rw=randtrim\nbs=,,1m", "TrimRatio = 100 and BlockSize = 1048576" },
    { "rw=randread\nnorandommap\nrandom_generator=lfsr", "Shuffle = 'true'" },
    { "rw=randread\nba=512", "Random = 512 and Shuffle = 'false'" },
    { "bssplit=4k/50:1k/:32k/", "count(BlockSizes/Size[@Weight = 25]) = 2" },
    { "bssplit=9k/30:4k/10", "BlockSizes/Size[@Weight = 90] = 8192" },
    { "bsrange=32k-4k\nbs=8k", "BlockSizes/Size[@UpTo = 32768] = 4096 and BlockSize = 32768" },
    { "rw=randread\nrandom_distribution=zipf", ".//Zipf = 1.1" },
    { "rw=randread\nrandom_distribution=zoned:80/10:20/30", ".//Percent/Range[3][@IO = 0] = 60" },
    { "rw=randread\nrandom_distribution=zoned_abs:80/1m:20/3m",
      "sum(.//Absolute/Range) = 4194304" },
    { "size=1m\nio_size=25%\nloops=2\nnumber_ios=5", "TotalBytes = 524288 and TotalIos = 10" },
    { "size=16k\nfilesize=32k", "TotalBytes = 16384 and not(Passes)" },
    { "size=1m\nio_size=8k\ntime_based\nruntime=1", "not(Passes | TotalBytes)" },
    { "rw=write\nverify=crc32c\nzero_buffers", "Verify = 'true' and .//Pattern = 'sequential'" },
    { "verify=md5\ndo_verify=0", "not(Verify)" },
    { "rw=write\nscramble_buffers=0", ".//Pattern = 'random' and .//SizeInBytes = 4096" },
    { "rw=write\nzero_buffers\ndedupe_percentage=50", ".//DedupePercent = 50" },
    { "rw=write\nbuffer_compress_percentage=100", ".//Pattern = 'zero'" },
    { "rw=write\nbuffer_pattern=0xabc\"cd\"258-12", ".//RepeatedHex = '0abc63640201f4ffffff'" },
};

TEST_EACH(a_job_becomes_its_elements, translations)
{
    const char *xml = translate(0, translations[_i].job).out;

    ck_assert_msg(xpath_count(xml, "//Target[%s]", translations[_i].holds) == 1, "%s", xml);
}

/* The last line is the one that is refused. */
static const char *const refusals[] = {
    "rw=trimwrite",
    "rw=randread:8",
    "rw=read:-8k",
    "bsrange=4k-8k\nrw=read:4k",
    "bs=0",
    "bs=4g",
    "bs_unaligned=1",
    "bsrange=512-1g",
    "bssplit=4k/60:8k/60",
    "bssplit=4k/50:x/50",
    "bssplit=4k/50:8k/50\nbsrange=4k-8k",
    "rw=randread\nrandom_distribution=pareto:0.2",
    "rw=randread\nrandom_distribution=zipf:1.2:0.5",
    "rw=randread\nrandom_distribution=zoned:50/10",
    "rw=randrw\nrandom_distribution=zoned:100/10,100/20",
    "io_size=50%",
    "filename=g\nsize=1m\nnumber_ios=1",
    "rw=write\nbuffer_pattern='secret'",
    "rw=write\nbuffer_pattern=abcd",
    "rw=write\nzero_buffers\nscramble_buffers=1",
    "rw=write\nverify=crc99",
    "rw=write\nbs=2300\nverify=md5",
    "rw=write\nverify=md5\nverify_backlog=16",
    "rw=write\nverify=md5\nbuffer_compress_percentage=50",
};

TEST_EACH(what_cannot_be_honoured_is_refused_by_name, refusals)
{
    const char *last = strrchr(refusals[_i], '\n');

    assert_contains(translate(3, refusals[_i]).err,
                    test_format("%s is refused", last ? last + 1 : refusals[_i]));
}

static struct model_disk start(const char *folder, uint64_t size_bytes)
{
    return model_start(folder, (struct model){ .size_bytes = size_bytes });
}

static struct ran run(int status, const char *job)
{
    write_text("j.fio", test_format("[global]\nfilename=a/disk\ndirect=1\n[j]\n%s\n", job));
    return shell_expect(status, "DISKSPD_OVERWRITE=files diskspd -X j.fio -Rxml");
}

/* What the workers issued, without the reads with which the guard samples a file. */
static bool is_direct(const struct model_request *request, const void *context)
{
    (void)context;
    return request->op & (MODEL_READ | MODEL_WRITE) && request->open_flags & O_DIRECT;
}

static struct model_log issued(const struct model_disk *disk)
{
    return model_where(model_log(disk), is_direct, NULL);
}

static const struct {
    const char *job, *offsets_kib;
} sequences[] = {
    { "loops=2", "0 4 8 12 16 20 24 0 4 8 12 16 20 24" },
    { "io_size=40k", "0 4 8 12 16 20 24 0 4 8" },
    { "io_size=10k", "0 4 8" },
    { "size=16k\nio_size=12k\nloops=2", "0 4 8 12 0 4" },
    { "size=8k\nio_size=20k\nloops=2", "0 4 0 4 0 4" },
    { "number_ios=3\nloops=2", "0 4 8 12 16 20" },
    { "rw=read:4k", "0 8 16 24 0 8 16 24" },
    { "rw=randread\npercentage_random=0", "0 4 8 12 16 20 24" },
};

TEST_EACH(a_sequential_job_issues_what_fio_does, sequences)
{
    struct model_disk disk = start("a", 30 * KIB);

    run(0, sequences[_i].job);
    ck_assert_str_eq(offsets_kib(issued(&disk), issued(&disk).count), sequences[_i].offsets_kib);
}

TEST_CASES(files_divide_the_amount, 2)
{
    struct model_disk first = start("a", 16 * KIB), second = start("b", 16 * KIB);

    run(0, test_format("filename=b/disk\nsize=32k\nio_size=52k\nfile_service_type=%s",
                       _i ? "sequential" : "roundrobin"));
    ck_assert_uint_eq(issued(&first).count, _i ? 8 : 7);
    ck_assert_uint_eq(issued(&second).count, _i ? 5 : 6);
}

static void assert_in_sequence(struct model_log log, uint64_t block_bytes, uint64_t range_bytes)
{
    ck_assert_uint_gt(log.count, 0);
    for (size_t i = 0; i < log.count; i++) {
        ck_assert_uint_eq(log.requests[i].offset, i * block_bytes % range_bytes);
        ck_assert_uint_eq(log.requests[i].length, block_bytes);
    }
}

static void assert_shuffled(struct model_log log, size_t blocks)
{
    bool *seen = test_keep(memory_zeroed(blocks, sizeof *seen));
    size_t in_sequence = 0;

    for (size_t i = 0; i < log.count; i++) {
        if (i % blocks == 0)
            memset(seen, 0, blocks);
        ck_assert(!seen[log.requests[i].offset / BLOCK]);
        seen[log.requests[i].offset / BLOCK] = true;
        in_sequence += i > 0 && log.requests[i].offset == log.requests[i - 1].offset + BLOCK;
    }
    ck_assert_uint_lt(in_sequence, log.count / 4);
}

TEST(reads_and_writes_keep_a_cursor_and_a_size_each)
{
    struct model_disk disk = start("a", 256 * KIB);

    run(0, "rw=rw\nbs=4k,16k\nloops=4");
    assert_in_sequence(model_only(issued(&disk), MODEL_READ), 4 * KIB, 256 * KIB);
    assert_in_sequence(model_only(issued(&disk), MODEL_WRITE), 16 * KIB, 256 * KIB);
}

TEST(reads_may_jump_while_writes_go_on_in_sequence)
{
    struct model_disk disk = start("a", 256 * KIB);

    run(0, "rw=randrw\npercentage_random=100,0\nloops=6");
    ck_assert_uint_eq(issued(&disk).count, 384);
    assert_shuffled(model_only(issued(&disk), MODEL_READ), 64);
    assert_in_sequence(model_only(issued(&disk), MODEL_WRITE), 4 * KIB, 256 * KIB);
}

TEST(random_reads_and_writes_are_aligned_to_their_own_sizes)
{
    struct model_disk disk = start("a", MIB);
    size_t off_16k = 0;

    run(0, "rw=randrw\nbs=4k,16k\nrwmixread=80\nloops=3");

    struct model_log log = issued(&disk);
    for (const struct model_request *io = log.requests; io < log.requests + log.count; io++) {
        ck_assert_uint_eq(io->length, io->op == MODEL_READ ? 4 * KIB : 16 * KIB);
        ck_assert_uint_eq(io->offset % io->length, 0);
        off_16k += io->offset % (16 * KIB) != 0;
    }
    assert_share(model_only(log, MODEL_READ).count, log.count, 0.8);
    assert_share(off_16k, log.count, 0.8 * 0.75);
}

TEST(a_timed_job_visits_each_block_once_in_a_pass)
{
    struct model_disk disk = start("a", 128 * KIB);

    write_text("j.fio", "[j]\nfilename=a/disk\ndirect=1\nrw=randread\ntime_based\nruntime=50\n");

    struct trial trial = trial_interrupt(&disk, job_start("exec diskspd -X j.fio -Rxml"), 200);
    assert_shuffled(model_where(trial.log, is_direct, NULL), 32);
}

static const char *order_of(const char *options)
{
    static unsigned runs;
    const char *folder = test_format("disk%u", runs++);
    struct model_disk disk = start(folder, 256 * KIB);

    shell_ok("diskspd-fio --filename=%s/disk --direct=1 --rw=randread --name=j %s", folder,
             options);
    return offsets_kib(issued(&disk), issued(&disk).count);
}

TEST(offsets_repeat_from_command_to_command_unless_asked_not_to)
{
    const char *usual = order_of(""), *two_jobs = order_of("--name=k --stonewall");

    ck_assert_str_eq(order_of(""), usual);
    ck_assert_str_ne(order_of("--randrepeat=0"), order_of("--randrepeat=0"));
    ck_assert_str_eq(order_of("--randrepeat=0 --randseed=5"), order_of("--randseed=5"));
    ck_assert_str_ne(order_of("--randseed=5"), usual);
    ck_assert_str_ne(two_jobs + strlen(usual) + 1, usual);
}

TEST_CASES(clones_have_offsets_and_hot_blocks_of_their_own, 2)
{
    struct model_disk disk = start("a", 64 * MIB);
    struct model_log clones[2];
    size_t alike = 0;

    run(0, test_format("rw=randread\nnumjobs=2\nnumber_ios=100\nrandom_distribution=%s",
                       _i ? "zipf:3" : "random"));
    ck_assert_uint_eq(split_by_thread(issued(&disk), clones, 2), 2);
    for (size_t i = 0; i < 100; i++)
        alike += clones[0].requests[i].offset == clones[1].requests[i].offset;
    ck_assert_uint_lt(alike, 5);
}

/* The file holds zeros at first, which the reads of a mixed job must not pass on to its writes. */
static const char *written_by(const char *options)
{
    shell_ok("head -c 1M /dev/zero > f && diskspd-fio --diskspd-overwrite=f --name=j --filename=f "
             "--rw=write %s",
             options);
    return read_bytes("f", NULL);
}

static int compare_sectors(const void *a, const void *b)
{
    return memcmp(a, b, 512);
}

static const char *const scrambling[] = {
    "--bs=64k",
    "--rw=rw --io_size=8m",
    "--rw=randwrite --bsrange=512-8k --numjobs=2",
};

TEST_EACH(default_data_repeats_no_sector_and_is_recognised, scrambling)
{
    char *data = test_keep(memory_copy(written_by(scrambling[_i]), MIB, 1));

    ck_assert(noise_recognised(data, MIB));
    qsort(data, MIB / 512, 512, compare_sectors);
    for (size_t at = 512; at < MIB; at += 512)
        ck_assert(compare_sectors(data + at - 512, data + at) != 0);
}

/* A copy has no mark, so only its bytes can tell the guard whose it is. */
TEST(default_data_in_odd_blocks_needs_no_consent_later)
{
    written_by("--bs=2300");
    shell_ok("cat f > g && diskspd-fio --name=j --filename=g --rw=write");
}

TEST(a_pattern_starts_anew_in_each_write)
{
    const char *data = written_by("--buffer_pattern=0x010203");

    for (size_t at = 0; at < MIB; at++)
        if (data[at] != (char)(at % BLOCK % 3 + 1))
            test_fail("byte %zu is %d", at, data[at]);
}

TEST_CASES(the_compressible_share_ends_each_chunk, 2)
{
    size_t chunk_bytes = _i ? 64 * KIB : 4 * KIB, filled = 0;
    const char *data =
        written_by(test_format("--bs=64k --buffer_compress_percentage=75 --buffer_pattern=0x5a "
                               "--buffer_compress_chunk=%d",
                               _i ? 0 : 512));

    for (size_t at = 0; at < MIB; at++) {
        if (at % chunk_bytes >= chunk_bytes / 4 && data[at] != 0x5a)
            test_fail("byte %zu is %d", at, data[at]);
        filled += data[at] == 0x5a;
    }
    assert_near((double)filled / MIB, 0.75, 0.005);
}

TEST_CASES(verify_finds_a_lost_write, 2)
{
    model_start("a", (struct model){ .size_bytes = 256 * KIB,
                                     .stores_data = true,
                                     .faults = { { _i ? MODEL_LOSE : MODEL_HEALTHY, MODEL_WRITE,
                                                   .nth = 9 } } });

    struct ran ran = run(_i, "rw=randwrite\nbssplit=4k/50:16k/50\nverify=crc32c");
    if (_i)
        assert_contains(ran.err, "verification failed");
    else
        ck_assert_uint_eq(xpath_count(ran.out, "//*[@VerifiedBytes = 262144]") > 0, true);
}

static const struct {
    const char *settings, *rule;
} mistakes[] = {
    { "<Shuffle>true</Shuffle>", "[X23]" },
    { "<Random>512</Random><Shuffle>true</Shuffle>", "[X23]" },
    { "<Random>0</Random><WriteRandomRatio>5</WriteRandomRatio>", "[X23]" },
    { "<BlockSizes><Size For='write'>4K</Size></BlockSizes><Random>0</Random>", "[X9]" },
    { "<BlockSizes><Size UpTo='1G'>512</Size></BlockSizes>", "[X9]" },
    { "<BlockSizes><Size Align='6K'>4K</Size></BlockSizes><Random>0</Random>", "[X9]" },
    { "<WriteBufferContent><Pattern>repeated</Pattern></WriteBufferContent>", "[X11]" },
    { "<WriteBufferContent><Pattern>repeated</Pattern><RepeatedHex>abc</RepeatedHex>"
      "</WriteBufferContent>",
      "[X11]" },
};

TEST_EACH(a_profile_that_cannot_work_is_refused, mistakes)
{
    write_text("p.xml",
               test_format("<Profile><TimeSpans><TimeSpan><Targets><Target><Path>f</Path>%s"
                           "</Target></Targets></TimeSpan></TimeSpans></Profile>",
                           mistakes[_i].settings));
    assert_contains(shell_expect(3, "diskspd -X p.xml -Rpxml").err, mistakes[_i].rule);
}

static const struct {
    const char *damage, *message;
} losses[] = {
    { "dd if=/dev/urandom of=f bs=4k seek=10 count=1 conv=notrunc", "at offset 40960: no stamp" },
    { "dd if=/dev/zero of=f bs=512 seek=3 count=1 conv=notrunc", "at offset 1536: no stamp" },
    { "truncate -s 512k f", "at offset 524288: no stamp" },
    { "rm f", "at offset 0: no stamp" },
};

TEST_EACH(a_later_job_that_verifies_fails_on_lost_data, losses)
{
    const char *job = "diskspd-fio --name=a --size=1m --verify=crc32c --filename=f --minimal";

    shell_ok("%s --rw=write && %s --rw=read && %s", job, job, losses[_i].damage);

    struct ran ran = shell_expect(1, "%s --rw=read", job);

    assert_contains(ran.err, losses[_i].message);
    assert_contains(ran.out, ";a;0;84;");
}
