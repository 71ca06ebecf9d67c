/* What the command line cannot reach: the time between guard and open, ranks, and open flags. */
#include "plan/target_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/devices.h"
#include "support/shell.h"

static struct error err;

#define assert_done(call) ck_assert_msg((call), "%s", err.text)

static struct target_spec target_at(const char *path, uint64_t file_bytes, uint32_t write_percent)
{
    return (struct target_spec){ .place.path = (char *)path,
                                 .place.file_bytes = file_bytes,
                                 .block.write_percent = write_percent,
                                 .block.block_bytes = 4096,
                                 .block.align_bytes = 4096 };
}

static struct span_spec span_of(struct target_spec *targets, size_t count)
{
    return (struct span_spec){ .targets = targets, .target_count = count };
}

static struct target_set *guarded(struct target_set_policy policy, const struct span_spec *span)
{
    struct target_set *set = target_set_new(&policy);

    target_set_declare(set, span);
    assert_done(target_set_guard(set, &err));
    return set;
}

static bool start_run(struct target_set *set, const struct span_spec *span, struct target_file *out)
{
    return target_set_prepare(set, span, NULL, &err) && target_set_open(set, span, out, &err);
}

static uint64_t size_of(const char *path)
{
    struct stat facts;

    return stat(path, &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

static const struct {
    const char *before, *between;
    size_t consents;
} swaps[] = {
    { "head -c 8192 /dev/zero > t", "mv precious t", 0 },
    { "head -c 8192 /dev/zero > t", "ln -sf precious t", 0 },
    { "head -c 8192 /dev/zero > t", "cat precious > t", 0 },
    { "true", "mv precious t", 0 },
    { "seq 9999 > t", "mv precious t", 1 },
    { "seq 9999 > t", "rm t && sleep 0.02 && cp precious t", 1 }, /* likely the same inode number */
};

TEST_CASES(file_swapped_after_the_guard_is_not_changed, 2 * COUNT_OF(swaps))
{
    const char *consent = "t";
    bool extends = _i % 2;
    struct target_spec target = extends ? target_at("t", MIB, 0) : target_at("t", 4096, 100);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    shell_ok("seq 5000 > precious && %s", swaps[_i / 2].before);
    struct target_set *set =
        guarded((struct target_set_policy){ .overwrite = &consent,
                                            .overwrite_count = swaps[_i / 2].consents },
                &span);
    shell_ok("sleep 0.02 && %s", swaps[_i / 2].between);
    ck_assert(!start_run(set, &span, &file));
    assert_contains(err.text, "refusing to");
    shell_ok("seq 5000 | cmp - t");
    target_set_finish(set);
}

TEST(device_formatted_after_the_guard_is_not_opened)
{
    struct target_spec target = target_at(loop_device("image", 16 * MIB, 0), 0, 100);
    struct span_spec span = span_of(&target, 1);
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    struct target_file file;

    shell_ok("mkfs.ext4 -q %s", target.place.path);
    ck_assert(!start_run(set, &span, &file));
    assert_contains(err.text, "ext4");
    target_set_finish(set);
}

TEST(changed_device_is_held_once_for_all_its_names)
{
    const char *device = loop_device("image", 16 * MIB, 4096);
    struct target_spec targets[] = { target_at(device, 0, 0), target_at(device, MIB, 100),
                                     target_at("link", 0, 50) };
    struct span_spec span = span_of(targets, 3);
    struct target_file opened[3];

    targets[1].access.disable_os_cache = true;
    shell_ok("ln -s %s link", device);
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    for (int run = 0; run < 2; run++) {
        assert_done(start_run(set, &span, opened));
        ck_assert(open(device, O_RDONLY | O_EXCL) < 0 && errno == EBUSY);
        ck_assert_uint_eq(opened[1].usable_bytes, 16 * MIB);
        ck_assert_uint_eq(opened[1].direct_align_bytes, 4096);
        ck_assert_uint_eq(opened[2].dev, opened[0].dev);
        target_set_close(set, opened, 3);
        ck_assert_int_eq(close(open(device, O_RDONLY | O_EXCL)), 0);
    }
    target_set_finish(set);
}

static const struct {
    struct target_spec spec;
    int flags;
} modes[] = {
    { { .block.write_percent = 0, .access.write_through = true }, O_RDONLY },
    { { .block.write_percent = 100 }, O_WRONLY },
    { { .block.write_percent = 30, .access.write_through = true }, O_RDWR | O_DSYNC },
    { { .block.write_percent = 100, .access.mapped = true, .access.write_through = true }, O_RDWR },
    { { .block.write_percent = 100, .data.verify = true }, O_RDWR },
    { { .block.trim_percent = 5 }, O_RDWR },
    { { .access.disable_os_cache = true }, O_RDONLY | O_DIRECT },
};

TEST_EACH(descriptor_has_the_flags_of_its_element, modes)
{
    struct target_spec target = modes[_i].spec;
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    target.place.path = "t";
    target.place.file_bytes = 64 * KIB;
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    assert_done(start_run(set, &span, &file));
    ck_assert_int_eq(fcntl(file.fd, F_GETFL) & (O_ACCMODE | O_DIRECT | O_DSYNC | O_NOATIME),
                     modes[_i].flags | O_NOATIME);
    target_set_finish(set);
}

static const struct {
    uint64_t stated[3];
    size_t count;
    uint64_t created[3]; /* by PRECREATE_MAX_SIZE, _CONSTANT and _CONSTANT_OR_ZERO */
} precreations[] = {
    { { 6, 6 }, 2, { 6, 6, 6 } },    { { 0, 6 }, 2, { 6, 0, 6 } }, { { 6, 9 }, 2, { 9, 0, 0 } },
    { { 6, 0, 9 }, 3, { 9, 0, 0 } }, { { 0, 0 }, 2, { 0, 0, 0 } },
};

TEST_CASES(precreation_follows_the_sizes_stated_for_a_path, 3 * COUNT_OF(precreations))
{
    int row = _i / 3, column = _i % 3;
    struct target_set *set = target_set_new(
        &(struct target_set_policy){ .precreate = PRECREATE_MAX_SIZE + (unsigned)column });
    uint64_t expected = precreations[row].created[column] * MIB;

    for (size_t i = 0; i < precreations[row].count; i++) {
        struct target_spec target = target_at("t", precreations[row].stated[i] * MIB, 0);
        struct span_spec span = span_of(&target, 1);

        target_set_declare(set, &span);
    }
    /* A first span without a size can run only if the file is made beforehand. */
    ck_assert(target_set_guard(set, &err) == (expected > 0 || precreations[row].stated[0] > 0));
    assert_done(target_set_precreate(set, NULL, &err));
    ck_assert_uint_eq(size_of("t"), expected);
    target_set_finish(set);
}

TEST(precreation_skips_a_path_whose_patterns_disagree)
{
    struct target_spec targets[] = { target_at("mixed", MIB, 0), target_at("mixed", MIB, 0),
                                     target_at("zeros", MIB, 0) };
    struct span_spec span = span_of(targets, 3);

    targets[1].data.pattern = targets[2].data.pattern = PATTERN_ZERO;
    struct target_set *set =
        guarded((struct target_set_policy){ .precreate = PRECREATE_MAX_SIZE }, &span);
    assert_done(target_set_precreate(set, NULL, &err));
    shell_ok("test ! -e mixed && head -c 1048576 /dev/zero | cmp - zeros");
    target_set_finish(set);
}

TEST(rank_prepares_its_own_file_and_leaves_the_shared_one_to_rank_0)
{
    struct target_spec targets[] = { target_at("{host}-{rank}", MIB, 100),
                                     target_at("shared", MIB, 100) };
    struct span_spec span = span_of(targets, 2);
    struct target_set *first =
        guarded((struct target_set_policy){ .rank_count = 2, .host = "a" }, &span);
    struct target_set *second =
        guarded((struct target_set_policy){ .rank = 1, .rank_count = 2, .host = "b" }, &span);
    struct target_file opened[2];

    ck_assert(!start_run(second, &span, opened));
    assert_contains(err.text, "another rank prepares");
    shell_ok("test -s b-1 && test ! -e shared");
    assert_done(target_set_prepare(first, &span, NULL, &err));
    assert_done(target_set_open(second, &span, opened, &err));
    ck_assert_str_eq(opened[0].path, "b-1");
    ck_assert(opened[0].sharer == 0 && opened[0].sharers == 1);
    ck_assert(opened[1].sharer == 1 && opened[1].sharers == 2);
    target_set_finish(first);
    target_set_finish(second);
}

TEST(file_of_a_host_is_shared_by_its_ranks_and_prepared_by_their_first)
{
    struct target_spec target = target_at("{host}", MIB, 100);
    struct span_spec span = span_of(&target, 1);
    struct target_set_policy policy = {
        .rank = 4, .rank_count = 6, .host_rank_count = 2, .host = "c"
    };
    struct target_set *first = guarded(policy, &span);
    struct target_file file;

    policy.rank = 5;
    policy.host_rank = 1;
    struct target_set *second = guarded(policy, &span);
    ck_assert(!start_run(second, &span, &file));
    assert_done(target_set_prepare(first, &span, NULL, &err));
    assert_done(target_set_open(second, &span, &file, &err));
    ck_assert(file.sharer == 1 && file.sharers == 2);
    target_set_finish(first);
    target_set_finish(second);
}

TEST(remove_after_takes_only_what_the_batch_created)
{
    struct target_spec targets[] = { target_at("made", MIB, 0), target_at("found", MIB, 0),
                                     target_at("replaced", MIB, 0), target_at("kept", MIB, 0) };
    struct span_spec span = span_of(targets, 4);

    targets[0].place.remove_after = targets[1].place.remove_after = targets[2].place.remove_after =
        true;
    write_text("found", "");
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    assert_done(target_set_prepare(set, &span, NULL, &err));
    shell_ok("echo mine > other && mv other replaced");
    target_set_finish(set);
    ck_assert_str_eq(shell_ok("ls").out, "found\nkept\nreplaced\n");
}

TEST_CASES(allocated_and_sparse_files_are_rebuilt_before_each_run, 2)
{
    struct target_spec target = target_at("fs/t", 4 * MIB, 100);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;
    struct stat facts;

    mount_small("ext4", 32 * MIB, "fs");
    target.place.prepare = _i ? PREPARE_SPARSE : PREPARE_ALLOCATED;
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    for (int run = 0; run < 2; run++) {
        assert_done(start_run(set, &span, &file));
        ck_assert_int_eq(fstat(file.fd, &facts), 0);
        ck_assert_int_eq(facts.st_blocks * 512 / (off_t)MIB, _i ? 0 : 4);
        ck_assert_double_eq(target_file_unwritten_share(&file, 0, 4 * MIB), 1);
        shell_ok("dd if=/dev/zero of=fs/t bs=1M count=1 conv=notrunc");
        ck_assert_double_eq(target_file_unwritten_share(&file, 0, 4 * MIB), 0.75);
        target_set_close(set, &file, 1);
    }
    target.place.prepare = PREPARE_WRITTEN;
    assert_done(start_run(set, &span, &file));
    ck_assert_double_eq(target_file_unwritten_share(&file, 0, 4 * MIB), 0);
    target_set_finish(set);
}

static void whole_run(struct target_set *set, const struct span_spec *span,
                      struct target_file *file)
{
    assert_done(start_run(set, span, file));
    target_set_close(set, file, 1);
}

static const char *const departures[] = { "cp -a fs/t fs/u && mv fs/u fs/t", "rm fs/t",
                                          "umount -l fs",
                                          "cp -a fs/t u && umount -l fs && mv u fs/t" };

TEST_CASES(batch_stops_when_its_file_is_another_one, 2 * COUNT_OF(departures))
{
    struct target_spec target = target_at("fs/t", MIB, _i % 2 ? 100 : 0);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    mount_small("ext4", 16 * MIB, "fs");
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    whole_run(set, &span, &file);
    const char *before = shell_ok("%s && ls fs", departures[_i / 2]).out;
    ck_assert(!start_run(set, &span, &file));
    assert_contains(err.text, "since the batch began");
    ck_assert_str_eq(shell_ok("ls fs").out, before);
    target_set_finish(set);
}

TEST(file_is_not_made_on_what_lay_under_its_mount)
{
    struct target_spec target = target_at("fs/t", MIB, 0);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    mount_small("tmpfs", 4 * MIB, "fs");
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    shell_ok("umount fs");
    ck_assert(!start_run(set, &span, &file));
    shell_ok("test ! -e fs/t");
    target_set_finish(set);
}

TEST(data_copied_in_between_runs_is_neither_overwritten_nor_removed)
{
    struct target_spec target = target_at("t", 8192, 100);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    target.place.remove_after = true;
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    whole_run(set, &span, &file);
    shell_ok("sleep 0.02 && seq 5000 | head -c 8192 | tee precious > t");
    ck_assert(!start_run(set, &span, &file));
    assert_contains(err.text, "did not write");
    target_set_finish(set);
    shell_ok("cmp precious t");
}

TEST(each_run_is_told_what_was_done_for_it)
{
    struct target_spec target = target_at("fs/t", MIB, 0);
    struct span_spec span = span_of(&target, 1);
    struct target_file file;

    mount_small("ext4", 16 * MIB, "fs");
    struct target_set *set =
        guarded((struct target_set_policy){ .precreate = PRECREATE_MAX_SIZE }, &span);
    assert_done(target_set_precreate(set, NULL, &err));
    whole_run(set, &span, &file);
    ck_assert_str_eq(file.preparation, "created");
    ck_assert_uint_gt(file.preparation_ns, 0);
    whole_run(set, &span, &file);
    ck_assert_str_eq(file.preparation, "reused");
    ck_assert_uint_eq(file.preparation_ns, 0);
    target.place.file_bytes = 2 * MIB;
    whole_run(set, &span, &file);
    ck_assert_str_eq(file.preparation, "extended");
    target.place.prepare = PREPARE_SPARSE;
    whole_run(set, &span, &file);
    ck_assert_str_eq(file.preparation, "rebuilt");
    target.place.prepare = PREPARE_WRITTEN;
    whole_run(set, &span, &file);
    ck_assert_str_eq(file.preparation, "filled");
    target_set_finish(set);
}

static const char *identity_of(const char *path)
{
    struct target_spec target = target_at(path, 4096, 0);
    struct span_spec span = span_of(&target, 1);
    struct target_set *set = guarded((struct target_set_policy){ 0 }, &span);
    const char *identity = test_format("%s", target_set_identity(set, path));

    target_set_finish(set);
    return identity;
}

static const char *const lasting_types[] = { "ext4", "xfs" };

TEST_EACH(identity_outlasts_a_change_of_device_number, lasting_types)
{
    const char *device = mount_small(lasting_types[_i], 320 * MIB, "fs");
    const char *volume = identity_of("fs/t");

    shell_ok("seq 5000 | tee fs/t > fs/u");
    const char *file = identity_of("fs/t");
    ck_assert_ptr_eq(strstr(file, volume), file);
    ck_assert_str_ne(file, volume);
    ck_assert_str_ne(file, identity_of("fs/u"));

    shell_ok("umount fs");
    ck_assert_str_ne(identity_of("fs/t"), volume);

    const char *other = loop_device("fs.img", 0, 0);
    ck_assert_str_eq(identity_of(other), identity_of(device));
    shell_ok("mount %s fs", other);
    ck_assert_str_eq(identity_of("fs/t"), file);
}
