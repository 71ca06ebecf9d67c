/* The guard by itself, without a profile. Most of its rules are tested through the program. */
#include "guard/guard.h"

#include <fcntl.h>
#include <unistd.h>

#include "support/shell.h"

static struct error err;

static struct guarded *checked(struct guard *guard, const struct guard_request *request)
{
    struct guarded *target = guard_find(guard, request->path);

    guard_declare(target, request);
    ck_assert_msg(guard_check(guard, &err), "%s", err.text);
    return target;
}

TEST(target_declared_for_reading_is_still_guarded_when_opened_for_writing)
{
    struct guard *guard = guard_new((struct guard_policy){ 0 });
    struct guard_request request = { .path = "t", .prepared_here = true };
    struct guard_round round = { 0 };
    struct identity now;
    uint32_t align_bytes;

    shell_ok("seq 5000 > t");
    ck_assert_int_eq(guard_open_for_run(checked(guard, &request), &round, &request, O_RDWR, &now,
                                        &align_bytes, &err),
                     -1);
    assert_contains(err.text, "refusing to write to t: it holds data that diskspd did not write");
    guard_round_free(&round);
    guard_finish(guard, NULL);
}

static const struct {
    const char *command;
    bool consent;
    enum guard_permit permit;
} permits[] = {
    { "seq 5000 > t", false, PERMIT_NOTHING },
    { "seq 5000 > t", true, PERMIT_EXTENDING },
    { "head -c 8192 /dev/zero > t", false, PERMIT_FILLING },
};

TEST_EACH(file_that_diskspd_did_not_create_is_never_emptied, permits)
{
    struct guard *guard =
        guard_new((struct guard_policy){ .consent_to_files = permits[_i].consent });
    struct guard_round round = { 0 };
    struct identity now;

    shell_ok("%s", permits[_i].command);

    struct guarded *target =
        checked(guard, &(struct guard_request){ .path = "t", .prepared_here = true });
    int fd = guard_open(target, "t", O_RDWR, &now, &err);

    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(guard_begin_preparing(target, &round, fd, "t", &now, false, &err),
                     permits[_i].permit);
    close(fd);
    guard_round_free(&round);
    guard_finish(guard, NULL);
}
