/* Seeded power cuts on the model disk. What was lost is worked out from the model's own log. */
#include <fcntl.h>
#include <stdlib.h>

#include "base/rng.h"
#include "support/model.h"
#include "support/model_fs.h"
#include "support/shell.h"

enum { CUTS = 200, PARTS = 10, SECTOR = 512, DISK_BYTES = 2 * MIB, DEPTH = 8 };

/* How much of the order of its requests the model can tell that diskspd knew. */
enum knowledge {
    BY_THREAD, /* each thread has one request at a time */
    ALL,       /* each block is written through, once */
    BUT_DEPTH, /* each block is written once, and each write is followed by a flush of its own */
};

#define ONE_AT_A_TIME " -o1 --set Backend=sync -d600"
#define EACH_ONCE " -b4K -r -o8 --set Passes=1 --set Shuffle=true"

static const struct shape {
    const char *flags;
    enum knowledge knowledge;
    bool is_exact;
} shapes[] = {
    { "-Sh -b4K -r -f128K" ONE_AT_A_TIME, BY_THREAD, true },
    { "-Su -b8K -r1K -f128K --set FlushEvery=5" ONE_AT_A_TIME, BY_THREAD, true },
    { "-Sb -b2K -f64K -w70 --set FlushEvery=3" ONE_AT_A_TIME, BY_THREAD, true },
    { "-Su -b4K -r -f64K -t3 --set FlushEvery=7" ONE_AT_A_TIME, BY_THREAD, false },
    { "-Sh -b8K -r2K -f32K -t4" ONE_AT_A_TIME, BY_THREAD, false },
    { "-Sh" EACH_ONCE, ALL, true },
    { "-Su --set FlushEvery=1" EACH_ONCE, BUT_DEPTH, false },
};

/* When a request may have begun and ended, as diskspd saw it. */
struct seen {
    const struct model_request *request;
    uint64_t began_ns, ended_ns;
};

/* diskspd sees a request begin before it arrives and end after its reply. The model's own times
 * thus give the most that it can know. With `surely`, the thread's requests before and after give
 * the least. */
static struct seen *see(struct model_log log, bool surely)
{
    struct seen *seen = test_keep(memory_zeroed(log.count + 1, sizeof *seen));

    for (size_t i = 0; i < log.count; i++) {
        const struct model_request *request = &log.requests[i];
        size_t before = i;

        seen[i] = surely ? (struct seen){ request, 0, TIME_NEVER }
                         : (struct seen){ request, request->arrival_ns, request->reply_ns };
        while (before > 0 && log.requests[before - 1].thread != request->thread)
            before--;
        if (surely && before > 0) {
            seen[i].began_ns = log.requests[before - 1].reply_ns;
            seen[before - 1].ended_ns = request->arrival_ns;
        }
    }
    return seen;
}

static bool precedes(const struct seen *a, const struct seen *b, bool by_thread)
{
    return a->ended_ns < b->began_ns ||
           (by_thread && a->request->thread == b->request->thread && a < b);
}

struct tally {
    unsigned durable, missing, torn;
};

static struct tally count_losses(struct model_log log, bool surely)
{
    const struct seen *seen = see(log, surely), *end = seen + log.count;
    const struct seen **holders = test_keep(memory_zeroed(DISK_BYTES / SECTOR, sizeof(void *)));
    struct tally tally = { 0 };

    for (const struct seen *write = seen; write < end; write++)
        for (unsigned i = 0; i < 64; i++)
            if (write->request->kept_sectors >> i & 1)
                holders[write->request->offset / SECTOR + i] = write;
    for (const struct seen *write = seen; write < end; write++) {
        const struct model_request *request = write->request;
        bool is_durable = request->open_flags & O_DSYNC, is_missing = false;

        if (request->op != MODEL_WRITE || request->was_cut_off)
            continue;
        for (const struct seen *flush = write; flush < end && !is_durable; flush++)
            is_durable = flush->request->op == MODEL_FLUSH && !flush->request->was_cut_off &&
                         precedes(write, flush, surely);
        for (uint64_t at = request->offset; at < request->offset + request->length; at += SECTOR)
            is_missing |= !holders[at / SECTOR] || precedes(holders[at / SECTOR], write, surely);
        tally.durable += is_durable;
        tally.missing += is_durable && is_missing;
        tally.torn += is_durable && is_missing && request->kept_sectors;
    }
    return tally;
}

static struct tally reported(const char *out)
{
    struct tally tally = { 0 };
    const char *at = strstr(out, "disk: ");

    ck_assert_msg(at, "%s", out);
    if (strstr(out, "disk: no durable write"))
        return tally;
    tally.durable = (unsigned)strtoul(at + strlen("disk: "), NULL, 10);
    tally.torn = (unsigned)strtoul(strstr(at, "lost, ") + strlen("lost, "), NULL, 10);
    tally.missing =
        tally.torn + (unsigned)strtoul(strstr(at, "writes, ") + strlen("writes, "), NULL, 10);
    return tally;
}

/* In memory, since a sync of the machine's own disk can take seconds when that is busy. */
static void start_journal_storage(void)
{
    model_fs_start("k", (struct model){ .stores_data = true });
}

/* The machine may lose its power too, and the journal any amount of its end. */
static void check_shortened_journal(const struct model_disk *disk, struct rng *rng, unsigned most)
{
    size_t bytes;
    const char *journal = read_bytes("k/j", &bytes);

    write_bytes("k/j", journal, rng_below(rng, bytes));

    struct ran ran = shell("exec diskspd --check-journal k/j %s", disk->path);

    ck_assert_msg(ran.status == 0 || ran.status == 5 ||
                      (ran.status == 1 && most > 0 && reported(ran.out).missing <= most),
                  "%s%s", ran.out, ran.err);
}

/* Returns how many durable writes were reported missing. */
static unsigned cut_once(unsigned seed)
{
    const struct shape *shape = &shapes[seed % COUNT_OF(shapes)];
    struct rng rng = rng_seeded(seed);
    bool lies = seed % 2, writes_through = strstr(shape->flags, "-Sh");
    struct model_disk disk = model_start(
        test_format("m%u", seed),
        (struct model){ .size_bytes = DISK_BYTES,
                        .jitter_us = shape->is_exact && shape->knowledge == BY_THREAD ? 0 : 200,
                        .cache = { 1 + (unsigned)rng_below(&rng, 60), lies, lies && writes_through,
                                   1 + rng_below(&rng, 300), seed } });

    assert_contains(
        shell_expect(1,
                     "rm -f k/j; exec diskspd -Rxml -w100 -W0 -z%u %s --set Verify=true "
                     "--journal k/j --overwrite %s %s",
                     seed, shape->flags, disk.path, disk.path)
            .err,
        "Input/output error");

    struct model_log log = model_log(&disk);
    struct tally most = count_losses(log, false), least = most;
    struct ran ran = shell("exec diskspd --check-journal k/j %s", disk.path);
    struct tally found = reported(ran.out);

    if (shape->knowledge == BY_THREAD)
        least = count_losses(log, true);
    if (shape->knowledge == BUT_DEPTH)
        least = (struct tally){ most.durable - (unsigned)min_u64(most.durable, DEPTH),
                                most.missing - (unsigned)min_u64(most.missing, DEPTH), 0 };
    ck_assert_msg(lies || most.missing == 0, "seed %u: the honest model lost a write", seed);
    ck_assert_msg(!shape->is_exact || memcmp(&least, &most, sizeof most) == 0, "seed %u", seed);
    ck_assert_msg(found.durable >= least.durable && found.durable <= most.durable &&
                      found.missing >= least.missing && found.missing <= most.missing &&
                      found.torn >= least.torn && found.torn <= most.torn,
                  "seed %u: the model has %u to %u durable, %u to %u missing, %u to %u torn:\n%s",
                  seed, least.durable, most.durable, least.missing, most.missing, least.torn,
                  most.torn, ran.out);
    expect_status(ran, found.missing ? 1 : found.durable ? 0 : 5);
    check_shortened_journal(&disk, &rng, found.missing);
    model_stop(&disk);
    return found.missing;
}

TEST_OF_MINUTES(every_lost_durable_write_is_reported_and_an_honest_disk_is_never_accused, PARTS, 3)
{
    unsigned caught = 0;

    start_journal_storage();
    for (unsigned seed = (unsigned)_i * CUTS / PARTS; seed < ((unsigned)_i + 1) * CUTS / PARTS;
         seed++)
        caught += cut_once(seed) > 0;
    /* Half of the disks lie, and nearly every lie has a consequence. */
    ck_assert_uint_ge(caught, CUTS / PARTS / 4);
}

static const char *const back_ends[] = { "io_uring", "libaio", "sync" };

/* Deep queues on a few blocks, where nearly every write overlaps another in flight. */
TEST_EACH(the_shipped_profile_tells_each_lie_from_honesty, back_ends)
{
    start_journal_storage();
    for (unsigned lie = 0; lie < 3; lie++) {
        struct model_disk disk =
            model_start(test_format("m%u", lie),
                        (struct model){ .size_bytes = lie ? 16 * MIB : 64 * KIB,
                                        .jitter_us = 300,
                                        .cache = { 500, lie == 1, lie == 2, 1500, lie } });

        /* An honest flush soon makes up for a write that was not written through. */
        shell_expect(1,
                     "rm -f k/j; diskspd -X power-cut --set FileSize=%s --set Backend=%s %s %s "
                     "--set through.Throughput=%u --journal k/j --overwrite %s %s",
                     lie ? "16M" : "64K", back_ends[_i], _i == 2 ? "--set RequestCount=1" : "",
                     lie == 2 ? "--only through" : "", lie == 1 ? 4000 : 0, disk.path, disk.path);
        shell_expect(lie ? 1 : 0, "diskspd --check-journal k/j %s", disk.path);
    }
}
