/* What all formats share: paths, gzip, pipes and limits. */
#include <unistd.h>

#include "support/shell.h"
#include "trace/reader.h"
#include "unit/trace/listing.h"

static const struct {
    const char *path;
    bool is_storage;
} paths[] = {
    { "/data/a", true },
    { "a:b", true },
    { "/devel/a", true },
    { "/process", true },
    { "/system/a", true },
    { "/dev/shm/a", true },
    { "/dev/sdb1", true },
    { "/dev/nvme0n1", true },
    { "/dev/mapper/vg-a", true },
    { "/dev/loop3", true },
    { "/dev/null", false },
    { "/dev/pts/0", false },
    { "/dev/random", false },
    { "/dev", false },
    { "/dev/loop-control", false },
    { "/proc/1/stat", false },
    { "/sys/block", false },
    { "/dev/mapper/control", false },
    { "pipe:[7]", false },
    { "/memfd:a", false },
    { "anon_inode:inotify", false },
    { "", false },
};

TEST(storage_is_told_by_the_path)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        ck_assert_msg(trace_path_is_storage(paths[i].path) == paths[i].is_storage, "%s",
                      paths[i].path);
}

TEST(a_path_is_tidied)
{
    static const char *const cases[][2] = {
        { "//a/./b//c/", "/a/b/c" }, { "./a", "a" }, { "./", "." }, { "/.", "/" },
        { "a/../.b", "a/../.b" },    { "", "" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = test_format("%s", cases[i][0]);

        trace_path_tidy(path);
        ck_assert_str_eq(path, cases[i][1]);
    }
}

static const char *const samples[] = { "calls.strace", "fio.iolog", "sdb.blkparse",
                                       "version-1.trace" };

TEST_EACH(gzip_and_a_pipe_change_nothing, samples)
{
    const char *path = source_path(test_format("tests/fixtures/traces/%s", samples[_i]));
    struct listing plain = listing_of_file(path);

    shell_ok("mkfifo pipe");

    struct job job = job_start("gzip < %s > pipe", path);
    struct listing piped = listing_of_file("pipe");

    expect_status(job_wait(job), 0);
    ck_assert_uint_ge(plain.facts.events, 8);
    ck_assert(strcmp(piped.events, plain.events) == 0 && strcmp(piped.times, plain.times) == 0);
    ck_assert_uint_eq(piped.facts.caveats & TRACE_CUT, 0);
}

TEST(a_cut_gzip_file_gives_whole_rows_only)
{
    size_t count;

    shell_ok("(echo op,offset,length; seq -f 'read,0,%%.0f' 10000 37 11000) | gzip > whole");

    const char *bytes = read_bytes("whole", &count);

    ck_assert_uint_eq(listing_check_cuts(bytes, count / 2, count), 0);
}

TEST(damaged_gzip_data_is_an_error)
{
    size_t count;

    shell_ok("printf 'op,offset,length\\nread,0,512\\n' | gzip > whole");

    char *bytes = read_bytes("whole", &count);

    bytes[count - 6] ^= 1;
    assert_contains(listing_of_bytes(bytes, count).error, "t: the gzip data is damaged");
}

TEST(a_live_pipe_gives_an_event_before_more_is_written)
{
    struct error err;
    struct trace_event event;
    int ends[2];

    ck_assert_int_eq(pipe(ends), 0);
    dprintf(ends[1], "7 1700000000.000001 fsync(3</a>) = 0 <0.000010>\n7 17000");

    struct trace_reader *reader = trace_open_live(ends[0], "pipe", &err);

    ck_assert_int_eq(trace_next(reader, &event, &err), TRACE_EVENT);
    ck_assert_int_eq(event.op, TRACE_FLUSH);
    dprintf(ends[1], "00000.000101 fdatasync(3</a>) = 0 <0.000010>\n");
    ck_assert_int_eq(trace_next(reader, &event, &err), TRACE_EVENT);
    ck_assert_uint_eq(event.time_ns, 100000);
    close(ends[1]);
    ck_assert_int_eq(trace_next(reader, &event, &err), TRACE_END);
    trace_close(reader);
}

/* Those that never end show that the reader stops by itself. */
static const char *const refused[][2] = {
    { "true", "pipe is empty" },
    { "cat /dev/zero", "binary data of no known format" },
    { "gzip -1 < /dev/zero", "binary data of no known format" },
    { "yes secret", "line 1: this is not the start of a trace" },
    { "echo op,offset,length; yes secret | tr -d '\\n'", "line 2: the line is longer than" },
    { "echo op,offset,length; yes \"$(printf '%999s' | tr ' ' ,)\"", "64 MiB of empty lines" },
    { "echo op,offset,length; echo r,0,1; cat /dev/zero", "line 3: there is binary data" },
    { "printf '\\377\\376o\\0p\\0'", "is in UTF-16; save it as UTF-8" },
    { "printf '\\7tae\\0\\0'", "give what blkparse prints" },
    { "echo op,offset,length | gzip | gzip", "gzipped twice" },
};

TEST_EACH(what_is_no_trace_is_refused, refused)
{
    shell_ok("mkfifo pipe");

    struct job job = job_start("(%s) > pipe", refused[_i][0]);
    const char *error = listing_of_file("pipe").error;

    job_wait(job);
    assert_contains(error, refused[_i][1]);
    assert_lacks(error, "secret");
}

TEST(a_missing_file_is_bad_input)
{
    assert_contains(listing_of_file("none").error, "cannot open the trace none: No such file");
    assert_contains(listing_of_file(".").error, "Is a directory");
}
