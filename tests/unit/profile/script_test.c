#include <fcntl.h>

#include "profile/script.h"
#include "support/test.h"

#define HEADER "time,op,offset,length\n"

static struct error err;

static struct script_facts *scan(const char *text)
{
    write_text("t", text);

    struct script_facts *facts = script_scan("t", NULL, &err);

    ck_assert_msg(facts, "%s", err.text);
    return test_keep(facts);
}

/* Of the same length as the one that is scanned, and given its time, so that only reading tells. */
static const char *const swapped[] = {
    HEADER "0,read ,0000,4096\n1,write,4096,4096\n",
    HEADER "0,read ,0000,4096\n1,trim ,4096,4096\n",
    HEADER "0,read ,0000,8192\n1,read ,4096,4096\n",
    HEADER "0,read ,0000,4096\n1,read ,8192,4096\n",
    HEADER "0,read ,0001,4096\n1,read ,4096,4096\n",
    HEADER "0,read ,0000,4096\n2,read ,4096,4096\n",
};

TEST_EACH(nothing_but_what_was_scanned_comes_out, swapped)
{
    const struct script_facts *facts = scan(HEADER "0,read ,0000,4096\n1,read ,4096,4096\n");
    struct replay_request request;

    write_text("t", swapped[_i]);
    utimensat(AT_FDCWD, "t", (struct timespec[]){ facts->file.st_atim, facts->file.st_mtim }, 0);

    struct script *script = script_open(facts, &err);

    ck_assert_ptr_nonnull(script);
    ck_assert_int_eq(script_next(script, &request, &err), SCRIPT_ERROR);
    assert_contains(err.text, "has changed");
    script_close(script);
}

TEST_CASES(requests_are_put_in_order_within_the_window, 2)
{
    struct strbuf text;

    strbuf_open(&text);
    fputs(HEADER "1,read,0,512\n", text.stream);
    for (int i = 0; i < SCRIPT_WINDOW_REQUESTS - 1 + _i; i++)
        fputs("3,read,0,512\n", text.stream);
    fputs("2,read,0,512\n", text.stream);
    strbuf_close(&text);

    const struct script_facts *facts = scan(test_keep(text.text));

    ck_assert_int_eq((int)facts->too_late, _i);
    ck_assert_uint_eq(facts->length_ns, 2 * NS_PER_S);
}

TEST(a_request_that_no_buffer_could_hold_is_refused)
{
    write_text("t", HEADER "0,read,0,4096\n1,read,0,4294971392\n");
    ck_assert_ptr_null(script_scan("t", NULL, &err));
    assert_contains(err.text, "t:3: a read that is replayed must be 1 GiB at most");
}
