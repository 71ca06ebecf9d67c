/* The sample is what blkparse printed for a binary trace with two writes that merge, a read that is
 * split and requeued, flushes, a discard, a SCSI command, a failure and a read that never ends. */
#include "support/shell.h"
#include "unit/trace/listing.h"

#define SAMPLE source_path("tests/fixtures/traces/sdb.blkparse")

TEST(each_queued_request_counts_once)
{
    struct listing listing = listing_of_file(SAMPLE);

    ck_assert_str_eq(listing.error, "");
    ck_assert_str_eq(listing.events, "write 8,16 @1048576 4096\nwrite 8,16 @1052672 4096\n"
                                     "read 8,16 @2097152 131072\nflush 8,16\nflush 8,16\n"
                                     "write 8,16 @4194304 4096 sync\ntrim 8,16 @8388608 1048576\n"
                                     "read 8,16 @32768 failed\nread 8,16 @65536 4096\n");
    ck_assert_str_eq(listing.times,
                     "0+100 10+90 20+300 400+501 1000+0 1000+300 2000+500 3000+50 4000+0 ");
    ck_assert_str_eq(listing.threads, "700 700 700 700 41 41 700 700 700 ");
    ck_assert_str_eq(listing.lines, "2 5 11 20 24 24 30 35 38 ");
    ck_assert_int_eq(listing.facts.format, TRACE_BLKPARSE);
    ck_assert(listing.facts.has_disks && listing.facts.has_durations);
    ck_assert_uint_eq(listing.facts.caveats, 0);
}

TEST(without_those_each_issued_request_counts_once)
{
    shell_ok("grep -v ' Q ' %s > issued", SAMPLE);

    struct listing listing = listing_of_file("issued");

    ck_assert_str_eq(listing.events, "write 8,16 @1048576 8192\nread 8,16 @2097152 65536\n"
                                     "read 8,16 @2162688 65536\nflush 8,16\nflush 8,16\n"
                                     "write 8,16 @4194304 4096 sync\ntrim 8,16 @8388608 1048576\n"
                                     "read 8,16 @32768 failed\nread 8,16 @65536 4096\n");
    ck_assert_str_eq(listing.times,
                     "0+86 8+178 9+297 387+499 987+99 1087+199 1987+499 2987+49 3987+0 ");
}

TEST(disks_are_kept_apart)
{
    struct listing listing = listing_of_text("8,0 0 1 1.000000 5 Q R 0 + 8 [a]\n"
                                             "259,1 0 1 1.000001 5 Q R 0 + 8 [a]\n"
                                             "8,0 0 2 1.000007 0 C R 0 + 8 [0]\n"
                                             "259,1 0 2 1.000021 0 C R 0 + 8 [0]\n"
                                             "a b (5)\n Reads Queued: 1\n"
                                             "Skips: 2 forward (17 -   0.1%)\n");

    ck_assert_str_eq(listing.events, "read 8,0 4096\nread 259,1 4096\n");
    ck_assert_str_eq(listing.times, "0+7 1+20 ");
    ck_assert_uint_eq(listing.facts.lost_events, 17);
}

TEST(a_request_that_never_ends_holds_up_only_so_many)
{
    shell_ok("(echo '8,0 0 1 0.0 5 Q W 0 + 8 [a]'; for i in $(seq 9000); do "
             "echo \"8,0 0 1 $i.0 5 Q R 8 + 8 [a]\"; echo \"8,0 0 1 $i.5 5 C R 8 + 8 [0]\"; done; "
             "echo end) > long");

    struct listing listing = listing_of_file("long");

    assert_contains(listing.error, "line 18002");
    ck_assert_uint_eq(listing.facts.events, 9001);
    ck_assert(text_starts_with(listing.times, "0+0 1000000+500000 "));
}

static const char *const mistakes[][2] = {
    { "8,0 0 2 0.1 5 Q secret 0 + 8 [a]", "line 2: the request is not like" },
    { "8,0 0 2 0.1 5 Q R 0 + secret [a]", "line 2: the request is not like" },
    { "8,0 0 2 0.1 5 Q R 18014398509481984 + 8 [a]", "its sector is too large" },
    { "secret: 1", "line 2: this is not a line of blkparse's" },
};

TEST_EACH(a_bad_line_is_named_and_not_quoted, mistakes)
{
    const char *error =
        listing_of_text(test_format("8,0 0 1 0.0 5 Q R 0 + 8 [a]\n%s\n", mistakes[_i][0])).error;

    assert_contains(error, mistakes[_i][1]);
    assert_lacks(error, "secret");
}

TEST(completions_alone_are_refused)
{
    assert_contains(listing_of_text("8,0 0 1 0.0 5 C R 0 + 8 [0]\n").error, "without -a");
}

TEST(a_cut_line_gives_no_event)
{
    const char *text = "8,0 0 1 0.0 5 Q R 0 + 8 [a]\n8,0 0 2 0.1 5 Q W 128 + 256 [a]";

    ck_assert_uint_eq(listing_check_cuts(text, strcspn(text, "\n") + 2, strlen(text)), 0);
}
