#include <fcntl.h>
#include <unistd.h>

#include "base/rng.h"
#include "support/shell.h"
#include "trace/reader.h"
#include "trace/writer.h"
#include "unit/trace/listing.h"

static struct error err;

static struct trace_writer *start(void)
{
    struct trace_writer *writer =
        trace_writer_open(open("own", O_WRONLY | O_CREAT | O_TRUNC, 0600), "own", &err);

    ck_assert_ptr_nonnull(writer);
    return writer;
}

static void put(struct trace_writer *writer, struct trace_event event)
{
    event.file.key = trace_key(event.file.path);
    event.to.path = event.to.path ? event.to.path : "";
    event.to.key = trace_key(event.to.path);
    if (!trace_write(writer, &event, &err))
        test_fail("%s", err.text);
}

static void finish(struct trace_writer *writer)
{
    ck_assert(trace_writer_finish(writer, &err));
    trace_writer_free(writer);
}

static uint64_t any_below_2_to(struct rng *rng, uint64_t bits)
{
    return rng_next(rng) >> (64 - bits) >> rng_below(rng, bits);
}

/* Among more names than the format has slots for, some of them as long as can be. */
static struct trace_event any_event(struct rng *rng, char paths[2][TRACE_PATH_BYTES])
{
    for (int i = 0; i < 2; i++) {
        unsigned number = (unsigned)any_below_2_to(rng, 15);

        snprintf(paths[i], TRACE_PATH_BYTES, "/%0*u",
                 number % 1000 == 999 ? TRACE_PATH_BYTES - 2 : 1, number);
        if (number == 0)
            paths[i][0] = 0;
    }

    struct trace_event event = { .file.path = paths[0], .to.path = paths[1] };

    event.time_ns = any_below_2_to(rng, 64);
    event.duration_ns = any_below_2_to(rng, 64);
    event.offset = any_below_2_to(rng, 62);
    event.length = any_below_2_to(rng, 62);
    event.file_bytes = any_below_2_to(rng, 64) - 1;
    event.thread = (uint32_t)any_below_2_to(rng, 32);
    event.flags = (uint32_t)any_below_2_to(rng, 13);
    event.op = (enum trace_op)rng_below(rng, TRACE_OP_COUNT);
    return event;
}

TEST(every_field_is_read_as_it_was_written)
{
    enum { COUNT = 100000 };
    char names[2][TRACE_PATH_BYTES];
    struct trace_writer *writer = start();
    struct rng rng = rng_seeded(1);
    struct trace_event got;

    for (int i = 0; i < COUNT; i++)
        put(writer, any_event(&rng, names));
    finish(writer);
    rng = rng_seeded(1);

    struct trace_reader *reader = trace_open("own", &err);

    for (int i = 0; i < COUNT; i++) {
        struct trace_event want = any_event(&rng, names);

        if (trace_next(reader, &got, &err) != TRACE_EVENT || got.op != want.op ||
            got.time_ns != want.time_ns || got.duration_ns != want.duration_ns ||
            got.offset != want.offset || got.length != want.length ||
            got.file_bytes != want.file_bytes || got.thread != want.thread ||
            got.flags != want.flags || strcmp(got.file.path, names[0]) != 0 ||
            strcmp(got.to.path, names[1]) != 0)
            test_fail("event %d differs %s", i, err.text);
    }
    ck_assert_int_eq(trace_next(reader, &got, &err), TRACE_END);
    ck_assert_uint_eq(trace_facts(reader)->caveats, 0);
    trace_close(reader);
}

TEST(random_reads_take_about_twelve_bytes_each)
{
    struct trace_writer *writer = start();
    struct rng rng = rng_seeded(1);
    size_t bytes;

    for (uint64_t i = 0; i < 10000; i++)
        put(writer,
            (struct trace_event){ .time_ns = i * 100000,
                                  .duration_ns = 80000,
                                  .offset = rng_below(&rng, GIB / 8192) * 8192,
                                  .length = 8192,
                                  .file.path = "/var/lib/postgresql/15/main/base/5/16384" });
    finish(writer);
    read_bytes("own", &bytes);
    ck_assert_uint_le(bytes, 130000);
}

/* Three blocks, of records 1-2, 3-5 and 6-7. */
static char *write_three_blocks(size_t *count)
{
    struct trace_writer *writer = start();

    put(writer, (struct trace_event){ .op = TRACE_OPEN, .file.path = "/a", .time_ns = 5000 });
    ck_assert(trace_writer_flush(writer, &err));
    put(writer, (struct trace_event){ .op = TRACE_RENAME, .file.path = "/a", .to.path = "/ab" });
    ck_assert(trace_write_state(writer, 9 * NS_PER_S, 300, TRACE_SLOWED, &err));
    ck_assert(trace_writer_flush(writer, &err));
    put(writer, (struct trace_event){ .file.path = "/ab", .offset = 70000, .length = 300 });
    finish(writer);
    return read_bytes("own", count);
}

TEST(a_trace_is_read_up_to_a_cut_at_any_byte)
{
    size_t count;
    const char *bytes = write_three_blocks(&count);
    struct listing cut = listing_of_bytes(bytes, count - 1);

    ck_assert_str_eq(cut.events,
                     "open /a size=0\nrename /a to /ab size=0\nread /ab @70000 300 size=0\n");
    ck_assert_str_eq(cut.times, "5+0 0+0 0+0 ");
    ck_assert_uint_eq(cut.facts.span_ns, 9 * NS_PER_S);
    ck_assert_uint_eq(cut.facts.lost_events, 300);
    ck_assert_uint_eq(cut.facts.caveats, TRACE_SLOWED | TRACE_CUT);
    ck_assert_uint_eq(listing_check_cuts(bytes, 1, count), 0);
}

TEST(any_flipped_bit_is_an_error_and_never_a_wrong_event)
{
    size_t count;
    char *bytes = write_three_blocks(&count);
    const char *whole = listing_of_file("own").events;

    for (size_t bit = 0; bit < 8 * count; bit++) {
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);

        struct listing damaged = listing_of_bytes(bytes, count);

        ck_assert_msg(*damaged.error && text_starts_with(whole, damaged.events), "bit %zu", bit);
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
    }
    bytes[count - 2] ^= 1;
    assert_contains(listing_of_bytes(bytes, count).error, "t, record 6: the trace is damaged");
}

TEST(two_traces_in_one_file_are_refused)
{
    write_three_blocks(NULL);
    shell_ok("cat own own > two");
    assert_contains(listing_of_file("two").error, "record 7: the trace ends here, and other data");
}

TEST(a_newer_version_is_refused_by_name)
{
    assert_contains(listing_of_text("diskspd trace 2\n").error,
                    "version 2, and this diskspd reads version 1");
}

TEST(an_impossible_offset_does_not_spoil_the_trace)
{
    struct trace_writer *writer = start();

    put(writer, (struct trace_event){ .file.path = "/a", .offset = UINT64_MAX - 4 });
    finish(writer);
    ck_assert_str_eq(listing_of_file("own").events, "read /a size=0 no-offset\n");
}

TEST(a_full_disk_is_reported)
{
    ck_assert_ptr_null(trace_writer_open(open("/dev/full", O_WRONLY), "full", &err));
    assert_contains(err.text, "cannot write full: No space left");
}

/* Every release must open this file, so it is never written again. */
TEST(version_1_still_opens)
{
    struct listing listing = listing_of_file(source_path("tests/fixtures/traces/version-1.trace"));

    ck_assert_str_eq(listing.error, "");
    ck_assert_uint_eq(listing.facts.events, 84);
    ck_assert_uint_eq(listing.facts.caveats,
                      TRACE_SLOWED | TRACE_UNSEEN_IO_URING | TRACE_UNSEEN_AIO);
    ck_assert(text_starts_with(listing.events, "make directory d directory\n"
                                               "open /data/d/a size=0 sync created writable\n"
                                               "write /data/d/a 8192 size=8192 sync\n"
                                               "write /data/d/a @8192 4 size=8196 sync\n"));
    ck_assert(text_starts_with(listing.times, "0+54 125+27 196+637 876+225 "));
    assert_contains(listing.events, "copy /data/d/a to /data/d/g @5 100 size=20000 sync\n");
    assert_contains(listing.threads, "26269 26270 26271 26272 26272 26273 ");
}
