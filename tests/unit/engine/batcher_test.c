#include "engine/batcher.h"
#include "support/test.h"

static uint64_t call_ns;

/* One period in which a call takes `call_ns` and each of its requests `cost_ns`, and every
 * `write_every`th is a write. */
static uint32_t period(struct batcher *batcher, uint64_t cost_ns, uint64_t read_ns,
                       uint64_t write_ns, unsigned write_every)
{
    for (int turn = 0; turn < 10 && cost_ns > 0; turn++)
        batcher_note_turn(batcher, batcher->size, call_ns + batcher->size * cost_ns);
    for (unsigned i = 1; i <= BATCHER_PERIOD; i++)
        if (write_every > 0 && i % write_every == 0)
            batcher_note_completion(batcher, OP_WRITE, write_ns);
        else
            batcher_note_completion(batcher, OP_READ, read_ns);
    return batcher->allowed;
}

static struct batcher settled(uint64_t cost_ns, uint64_t read_ns)
{
    struct batcher batcher = { .size = 1, .most = 32 };

    for (int i = 0; i < 40; i++)
        period(&batcher, cost_ns, read_ns, 0, 0);
    return batcher;
}

/* A twentieth of the latency, over the cost, is how many others a request may be batched with. */
static const struct {
    uint64_t cost_ns, latency_ns;
    uint32_t size;
} disks[] = {
    { 1000, 1000, 1 },   { 1000, 19000, 1 }, { 1000, 21000, 2 },
    { 2000, 150000, 4 }, { 1000, 90000, 5 }, { 2000, 10000000, 32 },
};

TEST_EACH(the_others_take_at_most_a_twentieth_of_the_latency, disks)
{
    ck_assert_uint_eq(settled(disks[_i].cost_ns, disks[_i].latency_ns).allowed, disks[_i].size);
}

/* Four take 9.2 µs and one 4.1 µs. The 5.1 µs between are within a twentieth of 120 µs. */
TEST(what_a_lone_request_also_costs_is_not_added)
{
    call_ns = 2400;
    ck_assert_uint_eq(settled(1700, 120000).allowed, 4);
}

TEST(an_interrupted_lone_request_does_not_make_batches_look_cheap)
{
    struct batcher batcher = settled(1000, 50000);

    batcher_note_turn(&batcher, batcher.size, NS_PER_S);
    ck_assert_uint_eq(period(&batcher, 1000, 50000, 0, 0), 3);
}

TEST(batches_come_back_after_a_slow_spell)
{
    struct batcher batcher = settled(1000, 50000);

    ck_assert_uint_eq(period(&batcher, 100000, 50000, 0, 0), 1);
    period(&batcher, 1000, 50000, 0, 0);
    ck_assert_uint_eq(period(&batcher, 1000, 50000, 0, 0), 3);
}

TEST(it_grows_by_one_and_shrinks_at_once)
{
    struct batcher batcher = { .size = 1, .most = 32 };

    for (uint32_t size = 2; size <= 10; size++)
        ck_assert_uint_eq(period(&batcher, 1000, 10 * NS_PER_MS, 0, 0), size);
    ck_assert_uint_eq(period(&batcher, 1000, 10000, 0, 0), 1);
    ck_assert_uint_eq(batcher.largest, 10);
}

TEST(it_shrinks_also_while_no_batch_is_full)
{
    struct batcher batcher = settled(1000, NS_PER_MS);

    ck_assert_uint_eq(period(&batcher, 0, 50000, 0, 0), 3);
}

TEST(nothing_is_batched_before_a_cost_is_known)
{
    ck_assert_uint_eq(settled(0, NS_PER_S).size, 1);
}

TEST(rare_fast_writes_hold_slow_reads_back)
{
    struct batcher batcher = settled(1000, 10 * NS_PER_MS);

    ck_assert_uint_eq(period(&batcher, 1000, 10 * NS_PER_MS, 30000, BATCHER_PERIOD), 2);
    ck_assert_uint_eq(period(&batcher, 1000, 10 * NS_PER_MS, 0, 0), 2);
}

TEST(a_stall_earns_no_larger_batch)
{
    struct batcher batcher = settled(1000, 45000);

    /* The plain mean would be 16 ms. The geometric one is 53 µs. */
    for (int i = 0; i < BATCHER_PERIOD; i++)
        batcher_note_completion(&batcher, OP_READ, i < 4 ? NS_PER_S : 45000);
    ck_assert_uint_eq(batcher.allowed, 3);
}

/* As with direct reads of a hole: each request's latency is that of the whole call. */
TEST(requests_that_end_inside_the_call_go_singly)
{
    struct batcher batcher = settled(1000, NS_PER_S);

    for (int i = 0; i < 2; i++)
        period(&batcher, 1000, batcher.allowed * UINT64_C(1000), 0, 0);
    ck_assert_uint_eq(batcher.allowed, 1);
}
