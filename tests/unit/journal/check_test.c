/* The check, on journals and targets that are put together request by request. */
#include <stdio.h>
#include <stdlib.h>

#include "base/rng.h"
#include "journal/check.h"
#include "journal/format.h"
#include "support/test.h"
#include "workload/ledger.h"

enum { SECTOR = 512, BLOCK = 4096, BLOCKS = 4, KEY = 77, ID = 5 };

struct write {
    struct journal_record record;
    char data[BLOCK];
};

static struct journal_feed feed;
static struct journal_encoder encoder = { ID, .frame.position = sizeof(struct journal_head) };
static char disk[BLOCKS * BLOCK], journal[64 * KIB];
static size_t journal_bytes = sizeof(struct journal_head);
static uint64_t now_ms;
static char *said;

/* Each record is a frame, which is synced unless `is_unsynced`. */
static bool is_unsynced;

static void record(struct journal_record added)
{
    static const struct journal_target target = { KEY, sizeof disk, .path = "/elsewhere" };

    added.at_ns = now_ms * NS_PER_MS;
    if (!is_unsynced)
        encoder.frame.synced_bytes = journal_bytes;
    journal_encode(&encoder, &added, &target);

    size_t bytes = journal_frame_close(&encoder);

    memcpy(journal + journal_bytes, (char *)&encoder + offsetof(struct journal_encoder, frame),
           bytes);
    journal_bytes += bytes;
    journal_frame_begin_next(&encoder);
}

static uint64_t count(void)
{
    struct journal_head head = journal_make_head(ID, 0);

    memcpy(journal, &head, sizeof head);
    if (encoder.cursor.number == 0)
        record((struct journal_record){ .kind = RECORD_TARGET });
    return encoder.cursor.number;
}

static struct write *begin_with(uint64_t key, uint64_t block, uint8_t flags)
{
    static _Atomic uint64_t units[BLOCKS];
    const struct ledger ledger = { .length_bytes = sizeof disk, BLOCK, 1, units };
    struct write *write = test_keep(memory_zeroed(1, sizeof *write));

    memset(write->data, (int)feed.serials + 1, BLOCK);
    journal_seal(&(struct journal_tap){ &feed, key, 0 }, write->data, block * BLOCK, BLOCK);
    ledger_begin_write(&ledger, write->data, block * BLOCK, BLOCK);
    write->record = (struct journal_record){ count(), .serial = feed.serials, block * BLOCK,
                                             BLOCK,   .kind = RECORD_WRITE,   flags };
    return write;
}

static struct write *begin(uint64_t block)
{
    return begin_with(KEY, block, WRITE_THROUGH);
}

static struct write *end(struct write *write)
{
    record(write->record);
    return write;
}

static void end_other(enum record_kind kind, uint64_t after)
{
    record((struct journal_record){ after, .kind = (uint8_t)kind });
}

static void land_part(const struct write *write, size_t from, size_t to)
{
    memcpy(disk + write->record.offset + from, write->data + from, to - from);
}

static void land(const struct write *write)
{
    land_part(write, 0, BLOCK);
}

static int check_bytes(char *bytes, size_t size)
{
    FILE *in = fmemopen(bytes, size, "r");
    char *path = "disk";
    struct strbuf out;

    strbuf_open(&out);

    int status = (int)journal_check(in, "journal", &path, 1, out.stream);

    strbuf_close(&out);
    fclose(in);
    said = test_keep(out.text);
    return status;
}

static void expect(int status, const char *words)
{
    write_bytes("disk", disk, sizeof disk);
    ck_assert_msg(check_bytes(journal, journal_bytes) == status, "not %d: %s", status, said);
    assert_contains(said, words);
}

TEST(an_older_write_is_not_a_later_one)
{
    land(end(begin(0)));

    struct write *second = end(begin(0));

    expect(1, "2 durable writes, 1 lost, 0 torn");
    land_part(second, 0, SECTOR);
    expect(1, "2 durable writes, 0 lost, 1 torn");
    land(second);
    expect(0, "PASSED");
}

/* The ledger's own sequence numbers have 24 bits. */
TEST_CASES(serial_numbers_do_not_wrap, 2)
{
    land(end(begin(0)));
    feed.serials += (UINT64_C(1) << (_i ? 32 : 24)) - 1;
    end(begin(0));
    expect(1, "1 lost");
}

TEST(data_of_another_batch_or_offset_is_not_a_later_write)
{
    struct write *moved = end(begin(0));

    land(moved);
    end(begin(1));
    end(begin(2));
    memcpy(disk + BLOCK, moved->data, BLOCK);
    land(begin_with(KEY + 1, 2, 0));
    expect(1, "3 durable writes, 2 lost");
    assert_contains(said, "stamps of another batch");
}

TEST(writes_in_flight_together_may_land_in_either_order_but_no_other_may)
{
    struct write *slow = begin(0), *quick = end(begin(0)), *last = begin(0);

    end(slow);
    end(last);
    land(slow);
    expect(0, "3 durable");
    land_part(last, SECTOR, (size_t)3 * SECTOR);
    expect(0, "3 durable");
    land(quick);
    expect(1, "1 lost");
}

TEST(an_overwrite_in_flight_may_be_torn_at_any_cache_line)
{
    struct write *durable = end(begin(0)), *open = begin(0);

    for (size_t at = 0; at <= BLOCK; at += 64) {
        land(durable);
        land_part(open, 0, at);
        expect(0, "1 durable");
        land(durable);
        land_part(open, at, BLOCK);
        expect(0, "1 durable");
    }
    land(durable);
    land_part(open, 0, SECTOR + 20);
    expect(0, "1 durable");
    end(open);
    expect(1, "2 durable writes, 0 lost, 1 torn");
}

TEST(an_overwrite_in_flight_does_not_excuse_older_data_beside_it)
{
    end(begin(0));
    land_part(begin(0), 0, SECTOR);
    expect(1, "1 lost");
}

TEST_CASES(a_damaged_sector_is_no_pass, 2)
{
    land(end(begin_with(KEY, 0, _i ? WRITE_THROUGH | WRITE_MAPPED : WRITE_THROUGH)));
    disk[700] ^= 1;
    expect(_i ? 5 : 1, _i ? "without -Sm" : "1 torn");
}

TEST(a_flush_covers_only_what_had_ended_when_it_began_and_dates_it)
{
    end(begin_with(KEY, 0, 0));

    struct write *beside = begin_with(KEY, 1, 0);
    uint64_t flush = count();

    end(beside);
    expect(5, "no write that the storage had called durable");
    now_ms = 500;
    end_other(RECORD_FLUSH, flush);
    now_ms = 1750;
    end(begin(2));
    now_ms = 2000;
    land(end(begin(3)));
    now_ms = 30000;
    end_other(RECORD_FAILURE, count());
    expect(1, "3 durable writes, 2 lost");
    assert_contains(said, "between 250 ms and 1.5 s before the cut");
    assert_contains(said, "lost: 4 KiB at offset 0, flushed 1.5 s before");
    assert_contains(said, "lost: 4 KiB at offset 8192, written through 250 ms before");
}

TEST(a_flush_after_a_failure_covers_nothing)
{
    end(begin_with(KEY, 0, 0));
    end_other(RECORD_FAILURE, count());
    end_other(RECORD_FLUSH, count());
    expect(5, "no durable write");
}

/* Linux tells only one of two callers that cached pages could not be written. */
TEST_CASES(a_flush_beside_one_that_fails_covers_only_direct_writes, 2)
{
    land(end(begin_with(KEY, 1, WRITE_CACHED)));
    end_other(RECORD_FLUSH, count());
    end(begin_with(KEY, 0, _i ? WRITE_CACHED : 0));

    uint64_t both = count();

    end_other(RECORD_FLUSH, both);
    end_other(RECORD_FAILURE, both);
    expect(!_i, _i ? "1 durable" : "2 durable writes, 1 lost");
}

static void write_five(void)
{
    for (unsigned i = 0; i < 5; i++)
        land(end(begin(i % 2)));
    expect(0, "5 durable");
}

TEST_CASES(a_journal_may_end_at_any_byte_and_go_on_with_anything, 3)
{
    struct rng rng = rng_seeded(1);
    char copy[1024];

    write_five();
    for (size_t bytes = _i == 2 ? sizeof(struct journal_head) : 1; bytes <= journal_bytes;
         bytes++) {
        memcpy(copy, journal, bytes);
        for (size_t i = bytes; i < sizeof copy; i++)
            copy[i] = (char)(_i == 2 ? rng_next(&rng) : 0);

        int status = check_bytes(copy, _i ? sizeof copy : bytes);

        ck_assert_msg(status == (strstr(said, " durable writes") ? 0 : 5), "%zu: %s", bytes, said);
        assert_lacks(said, "damaged");
    }
}

TEST(damage_in_the_middle_is_said_and_is_no_pass)
{
    write_five();

    size_t middle_end = journal_bytes;

    land(end(begin(2)));
    write_bytes("disk", disk, sizeof disk);
    for (size_t at = strlen("diskspd journal 1\n"); at < middle_end; at++) {
        journal[at] ^= 4;
        ck_assert_msg(check_bytes(journal, journal_bytes) == 5, "%zu: %s", at, said);
        assert_contains(said, "The journal is damaged");
        journal[at] ^= 4;
    }
    memmove(journal + 200, journal + 260, journal_bytes -= 60);
    expect(5, "The journal is damaged");
}

TEST(a_loss_before_the_damage_is_still_reported)
{
    end(begin(3));

    size_t at = journal_bytes;

    land(end(begin(0)));
    land(end(begin(1)));
    journal[at] = 0;
    expect(1, "The journal is damaged");
}

TEST(frames_that_were_never_synced_may_survive_in_any_order)
{
    write_five();

    size_t at = journal_bytes;

    land(end(begin(2)));
    is_unsynced = true;
    land(end(begin(3)));
    journal[at] = 0;
    expect(0, "5 durable");
}

TEST(a_full_feed_says_so_and_gives_nothing_beyond_the_gap)
{
    struct journal_feed_slot slots[2] = { 0 };
    const struct journal_tap tap = { &feed, KEY, 0 };
    struct journal_record taken;

    feed.slots = slots;
    feed.slot_count = COUNT_OF(slots);
    for (uint64_t i = 0; i < 3; i++) {
        ck_assert(!feed.overflowed);
        journal_feed_add(&tap, (struct journal_record){ .serial = i });
    }
    ck_assert(feed.overflowed);
    ck_assert(journal_feed_take(&feed, &taken) && taken.serial == 0);
    ck_assert(journal_feed_take(&feed, &taken) && taken.serial == 1);
    journal_feed_add(&tap, (struct journal_record){ .serial = 3 });
    ck_assert(!journal_feed_take(&feed, &taken));
}
