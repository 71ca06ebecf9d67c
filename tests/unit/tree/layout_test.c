#include "support/shell.h"
#include "tree/layout.h"
#include "tree/room.h"
#include "tree/sweep.h"

#include <stdlib.h>

enum { TOKEN = 0xabc123 };

static struct file_set set_of(uint32_t count, uint32_t per_directory, uint32_t percent)
{
    static struct size_range sizes = { 5000, 5000, 1 };
    struct set_spec spec = { .name = "box",
                             .count = count,
                             .existing_percent = percent,
                             .sizes = &sizes,
                             .size_count = 1,
                             .per_directory = per_directory };
    struct file_set set =
        set_lay_out(test_keep(memory_copy(&spec, 1, sizeof spec)), TOKEN, 1, 1, 1);

    set.path = "box";
    return set;
}

static long directories(void)
{
    return strtol(shell_ok("find box -type d | wc -l").out, NULL, 10);
}

/* The deletion of a directory rests on this. */
static const char *const near_misses[] = {
    "abc124-d1-2a",
    "abc123-d01-2a",
    "abc123-d1-02a",
    "abc123-d1-2A",
    "abc123-d1-2a ",
    "abc123-d1-",
    "abc123-d-1-2a",
    "abc123-d32-0",
    "abc123-d1-10000002a",
    "abc123-d1-0x2a",
    "xabc123-d1-2a",
    "-d",
    "",
};

TEST(only_a_generated_name_is_taken_for_one)
{
    struct branch branch;

    ck_assert(layout_name_parse(TOKEN, "abc123-d1-2a", &branch));
    ck_assert_uint_eq(branch.height, 1);
    ck_assert_uint_eq(branch.number, 42);
    for (size_t i = 0; i < COUNT_OF(near_misses); i++)
        ck_assert_msg(!layout_name_parse(TOKEN, near_misses[i], &branch), "%s", near_misses[i]);
}

static const struct {
    uint32_t count, per_directory;
    long directories;
} shapes[] = { { 1, 2, 1 },         { 10, 10, 1 },           { 11, 10, 1 + 2 },
               { 100, 10, 1 + 10 }, { 101, 10, 1 + 2 + 11 }, { 16, 2, 1 + 2 + 4 + 8 } };

TEST_EACH(a_set_is_as_deep_as_it_must_be_and_can_be_swept_away, shapes)
{
    struct file_set set = set_of(shapes[_i].count, shapes[_i].per_directory, 100);
    struct placed_set placed = { .set = &set };
    struct strangers strangers = { 0 };
    struct error err;

    shell_ok("mkdir box");
    ck_assert(directory_open("box", &placed.top) && layout_make(&placed, &err));
    ck_assert_int_eq(directories(), shapes[_i].directories);
    ck_assert_int_eq((long)layout_directory_count(&set), shapes[_i].directories);

    struct sweep sweep = { &placed.top,
                           "box",
                           TOKEN,
                           &set,
                           .jobs = &(struct jobs){ .path = "box" },
                           .strangers = &strangers };
    ck_assert(sweep_run(&sweep, &err));
    ck_assert_int_eq(directories(), shapes[_i].directories);
    sweep.kept = NULL;
    ck_assert(sweep_run(&sweep, &err));
    ck_assert_int_eq(directories(), 1);
    ck_assert_uint_eq(strangers.count, 0);
}

TEST(room_is_in_whole_blocks_and_for_a_full_set_if_it_grows)
{
    const struct filesystem memory = { .in_memory = true, .block_bytes = 4096 };
    struct file_set set = set_of(1000, 100, 25);
    struct room room = room_for_set(&set, &memory);

    ck_assert_uint_eq(room.inodes, 250 + 11);
    ck_assert_uint_eq(room.bytes, 250 * (8 * KIB));
    ((struct set_spec *)set.spec)->uses = SET_ADDED_TO;
    room = room_for_set(&set, &memory);
    ck_assert_uint_eq(room.inodes, 1000 + 11);
    ck_assert_uint_eq(room.bytes, 1000 * (8 * KIB));
}
