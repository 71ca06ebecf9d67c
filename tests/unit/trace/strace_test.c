#include <stdlib.h>

#include "support/shell.h"
#include "unit/trace/listing.h"

/* Gives each line a pid, unless it starts with one, and a time 10 µs after the last. */
static struct listing listing_of_calls(const char *calls)
{
    char *text = NULL;

    for (int line = 0; *calls; line++) {
        char *rest;
        long pid = strtol(calls, &rest, 10);
        int length = (int)strcspn(rest, "\n");

        text_append(&text, "%ld 1700000000.%06d %.*s\n", pid ? pid : 1, line * 10, length, rest);
        calls = rest + length + 1;
    }
    return listing_of_text(test_keep(text));
}

static const char *events_of(const char *calls)
{
    struct listing listing = listing_of_calls(calls);

    ck_assert_str_eq(listing.error, "");
    return listing.events;
}

/* strace 6.1 printed the sample for a program that makes most kinds of call once. */
TEST(each_kind_of_call_gives_its_event)
{
    struct listing listing = listing_of_file(source_path("tests/fixtures/traces/calls.strace"));
    const char *events = listing.events;
    static const char *const expected[] = {
        "make directory d directory",
        "open /data/d/a size=0 sync created writable",
        "write /data/d/a 8192 size=8192 sync",
        "write /data/d/a @8192 4 size=8196 sync",
        "write /data/d/a @100 80 size=8196 sync",
        "write /data/d/a @8196 2 size=8198 sync append",
        "read /data/d/a @4 2 size=8198 sync",
        "stat /data/d/a size=8198 sync",
        "read /data/d/a size=8198 failed sync no-offset",
        "stat /data/d/a size=8198 sync",
        "stat /data/d/a size=8198 sync",
        "stat /data directory by-name",
        "stat /data/d directory by-name",
        "stat /data/d/a size=8198 sync",
        "allocate /data/d/a 65536 size=65536 sync",
        "trim /data/d/a 4096 size=65536 sync",
        "flush range /data/d/a 4096 size=65536 sync",
        "flush /data/d/a size=65536 sync",
        "flush data /data/d/a size=65536 sync",
        "truncate /data/d/a 20000 size=20000 sync",
        "map /data/d/a @4096 8192 size=20000 sync writable",
        "flush /data/d/a size=20000",
        "open /data/d/g may-create writable",
        "copy /data/d/a to /data/d/g @5 100 size=20000 sync",
        "copy /data/d/a to /data/d/g 100 size=20000 sync",
        "copy /data/d/a to /data/d/g @105 10 size=20000 sync",
        "read /data/d/a @115 10 size=20000 sync",
        "write /data/d/g @110 10",
        "touch /data/d/g",
        "touch /data/d/g by-name",
        "touch /data/d/g",
        "touch /data/d/g by-name",
        "link /data/d/h",
        "link /data/d/s",
        "stat /data/d/s by-name",
        "rename /data/d/h to /data/d/i",
        "delete /data/d/i",
        "delete /data/d/g",
        "write /data/d/g @120 1",
        "delete /data/d/s",
        "open /data/d directory",
        "list /data/d 88 directory",
        "open /data/d/#11002674 created writable",
        "write /data/d/#11002674 1",
        "read /data/d/a 512 size=20000 sync async",
        "write /data/d/a @512 512 size=20000 sync async",
        "write /data/d/a 4 size=20000 sync async",
        "flush data /data/d/a size=20000 sync async",
    };

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        ck_assert_str_eq(test_format("%.*s", (int)strcspn(events, "\n"), events), expected[i]);
        events += strlen(expected[i]) + 1;
    }
    /* A thread, a child and another thread write at the one position. */
    assert_contains(events, "@100 10 size=20000 sync\nwrite /data/d/a @110 3 size=20000 sync\n");
    assert_contains(events, "write /data/d/a @113 10");
    assert_contains(listing.threads, "26269 26270 26271 26272 26272 26273 ");
    ck_assert(text_starts_with(listing.times, "0+54 125+27 196+637 "));
    ck_assert(listing.facts.has_durations && listing.facts.has_threads && !listing.facts.has_disks);
    ck_assert_uint_eq(listing.facts.caveats,
                      TRACE_SLOWED | TRACE_UNSEEN_IO_URING | TRACE_UNSEEN_AIO);
}

static const char *const options[] = {
    "-ttt -T -y -o log",
    "-tt -yy -xx -o log",
    "-t -y -v -s 0 -qq -o log",
    "-r -y -X verbose -C -o log",
    "-tt -r -i -y -e write=all -o log",
    "-ttt -T -y 2> log",
    "-ttt -y -qq 2> log",
};

TEST_EACH(real_strace_is_read_whatever_its_options, options)
{
    skip_unless_installed("strace");
    if (shell("strace -o /dev/null true").status != 0)
        test_skip("strace may not trace here");
    write_text("script", "exec > 'a <b>,\"c\\ é)'\n"
                         "printf '\", 9) = 9\\n'\n"
                         "dd if=/dev/zero bs=100 count=2 status=none\n"
                         "mv a* b\n"
                         "printf 1\n");
    shell_ok("strace -f %s sh script", options[_i]);

    struct listing listing = listing_of_file("log");
    const char *first = scratch_path("a <b>,\"c\\ é)");
    char *writes = NULL;

    ck_assert_str_eq(listing.error, "");
    for (const char *at = listing.events; (at = strstr(at, "\nwrite ")); at++)
        text_append(&writes, "%.*s", (int)strcspn(at + 1, "\n") + 1, at + 1);
    ck_assert_pstr_eq(test_keep(writes),
                      test_format("write %s 10 size=10\nwrite %s @10 100 size=110\n"
                                  "write %s @110 100 size=210\nwrite %s @210 1 size=211\n",
                                  first, first, first, scratch_path("b")));
    ck_assert(listing.facts.has_durations == (strstr(options[_i], "-T") != NULL));
    ck_assert_uint_lt(listing.facts.span_ns, 60 * NS_PER_S);
}

#define OPEN_A "open(\"/a\", O_RDONLY) = 3</a>\n"
#define READ_A "read(3</a>, \"\"..., 10) = 10\n"
#define THREAD "clone(child_stack=0x1000, flags=CLONE_VM|CLONE_FS|CLONE_FILES|CLONE_THREAD"

static const char *const stories[][2] = {
    /* A descriptor from before strace attached has a position once it seeks. */
    { READ_A READ_A "lseek(3</a>, 0, SEEK_END) = 50\nlseek(3</a>, -20, SEEK_CUR) = 30\n" READ_A
                    "fcntl(3</a>, F_GETFL) = 0xc002 (flags O_RDWR|O_DIRECT)\n" READ_A,
      "read /a 10 no-offset\nread /a @10 10 no-offset\nstat /a size=50\nread /a @30 10 size=50\n"
      "read /a @40 10 size=50 direct\n" },
    /* A child has its own table, with the same open files. */
    { OPEN_A "fork() = 2\n2 " READ_A "2 close(3</a>) = 0\n2 " OPEN_A "2 " READ_A READ_A,
      "open /a\nread /a 10\nclose /a\nopen /a\nread /a 10\nread /a @10 10\n" },
    { THREAD ") = 2\n2 " OPEN_A READ_A "2 " READ_A, "open /a\nread /a 10\nread /a @10 10\n" },
    /* Of two clones that are under way, the later one's child speaks first. */
    { "execve(\"/p\", [], 0x1) = 0\nfork() = 2\n2 " OPEN_A "2 " READ_A "vfork( <unfinished ...>\n"
      "2 vfork( <unfinished ...>\n4 " READ_A "<... vfork resumed>) = 3\n"
      "2 <... vfork resumed>) = 4\n4 " READ_A,
      "open /a\nread /a 10\nread /a @10 10\nread /a @20 10\n" },
    { "open(\"/a\", O_RDONLY|O_CLOEXEC) = 3</a>\ndup2(3</a>, 4) = 4</a>\n" READ_A
      "execve(\"/p\", [], 0x1) = 0\nread(4</a>, \"\", 5) = 5\n" READ_A,
      "open /a\nread /a 10\nread /a @10 5\nread /a 10 no-offset\n" },
    { "execve(\"/p\", [], 0x1) = 0\n" OPEN_A "close_range(3, 4294967295, 0) = 0\n" READ_A,
      "open /a\nread /a 10 no-offset\n" },
    /* The number of a close that is unfinished is given out again. */
    { THREAD ") = 2\n" OPEN_A "close(3</a> <unfinished ...>\n2 " OPEN_A
             "<... close resumed>) = 0\n2 " READ_A,
      "open /a\nopen /a\nclose /a\nread /a 10\n" },
    /* The pid of a task that has ended is used again. */
    { "execve(\"/p\", [], 0x1) = 0\n" OPEN_A "+++ killed by SIGKILL +++\n" READ_A,
      "open /a\nread /a 10 no-offset\n" },
    /* Threads from before strace attached. */
    { "open(\"/a\", O_RDWR|O_DSYNC) = 3</a>\n2 pwrite64(3</a>, \"\", 5, 20) = 5\n2 " READ_A,
      "open /a sync writable\nwrite /a @20 5 sync\nread /a 10 sync no-offset\n" },
    /* Appending, before and after the size is known. */
    { "open(\"/a\", O_WRONLY|O_APPEND|O_CREAT, 0666) = 3</a>\nwrite(3</a>, \"\", 5) = 5\n"
      "fstat(3</a>, {st_mode=S_IFREG|0644, st_size=70, ...}) = 0\n"
      "pwrite64(3</a>, \"\", 5, 0) = 5\nfcntl(3</a>, F_SETFL, O_RDONLY|O_DIRECT) = 0\n"
      "pwrite64(3</a>, \"\", 5, 1) = 5\n",
      "open /a append may-create writable\nwrite /a 5 append no-offset\nstat /a size=70 append\n"
      "write /a @70 5 size=75 append\nwrite /a @1 5 size=75 direct\n" },
    /* SQLite's journal: it was missing, so the open made it. Then its directory is flushed. */
    { "access(\"/d/j\", F_OK) = -1 ENOENT (No such file or directory)\n"
      "open(\"/d/j\", O_RDWR|O_CREAT, 0644) = 3</d/j>\nopen(\"/d\", O_RDONLY) = 4</d>\n"
      "fsync(4</d>) = 0\ncreat(\"/d/j\", 0644) = 5</d/j>\n",
      "stat /d/j failed by-name\nopen /d/j size=0 created writable\nopen /d directory\n"
      "flush /d directory\nopen /d/j size=0 emptied writable\n" },
    /* The working directory. */
    { "unlink(\"./x\") = 0\nopenat(AT_FDCWD, \"a\", O_RDONLY) = 3</w/a>\nunlink(\"x\") = 0\n"
      "fork() = 2\n2 chdir(\"b//c\") = 0\n2 rmdir(\"../e/\") = 0\nunlink(\"y\") = 0\n"
      "fchdir(4</v>) = 0\nrenameat(5</u>, \"p\", AT_FDCWD, \"q\") = 0\n"
      "unlinkat(AT_FDCWD</proc>, \"1\", AT_REMOVEDIR) = -1 EPERM (Operation not permitted)\n",
      "delete x\nopen /w/a\ndelete /w/x\nremove directory /w/b/e directory\ndelete /w/y\n"
      "rename /u/p to /v/q\n" },
    { "write(3</a (deleted)>, \"\", 1) = 1\nwrite(3</a>(deleted), \"\", 1) = 1\n",
      "write /a 1 no-offset\nwrite /a @1 1 no-offset\n" },
    /* -yy */
    { "write(3<TCP:[1.2.3.4:5->6.7.8.9:10]>, \"\", 1) = 1\n"
      "sendfile(4<UNIX-STREAM:[1->2,\"/a]>,\"]>, 5</a>, [7] => [9], 2) = 2\n"
      "write(6</jail/null<char 1:3>>, \"\", 1) = 1\n"
      "pread64(7</dev/vg/a<block 253:0>>, \"\", 512, 1024) = 512\n",
      "read /a @7 2\nread /dev/vg/a @1024 512 device\n" },
    /* Calls that did not take place, or whose start is missing. */
    { "<... read resumed>\"\", 5) = 5\nread(3</a>, 0x1, 5) = ? ERESTARTSYS (To be restarted)\n"
      "--- SIGALRM {si_signo=SIGALRM} ---\nread(3</a>,  <unfinished ...>) = ?\n"
      "read(3</a>,  <detached ...>\nwrite(3</a>, \"\", 5) = -1 ENOSPC (No space left on device)\n",
      "write /a failed no-offset\n" },
    /* A program of 32 bits. */
    { "[ Process PID=1 runs in 32 bit mode. ]\n_llseek(3</a>, 5, [5], SEEK_SET) = 0\n" READ_A,
      "read /a @5 10\n" },
    { "mmap(NULL, 8192, PROT_READ, MAP_SHARED, 3</a>, 0) = 0x10000\nfork() = 2\n"
      "2 msync(0x11000, 4096, MS_SYNC) = 0\nmunmap(0x10000, 8192) = 0\n"
      "msync(0x10000, 4096, MS_SYNC) = 0\nsync() = 0\n",
      "map /a 8192\nflush /a\nflush\nflush\n" },
};

TEST_EACH(state_is_kept_as_the_kernel_keeps_it, stories)
{
    ck_assert_str_eq(events_of(stories[_i][0]), stories[_i][1]);
}

TEST(an_unfinished_call_has_the_time_of_its_start)
{
    struct listing listing = listing_of_calls("fsync(3</a>) = 0 <0.000002>\n"
                                              "pread64(3</a>,  <unfinished ...>\n"
                                              "2 fsync(3</a>) = 0 <0.000003>\n"
                                              "<... pread64 resumed>\"\", 9, 70) = 8 <0.000019>\n");

    ck_assert_str_eq(listing.events, "flush /a\nflush /a\nread /a @70 8\n");
    ck_assert_str_eq(listing.times, "0+2 20+3 10+19 ");
    ck_assert_str_eq(listing.threads, "1 2 1 ");
}

TEST(a_call_that_began_before_the_first_event_does_not_wrap)
{
    ck_assert_str_eq(
        listing_of_calls("fsync(3</a> <unfinished ...>\n2 fsync(3</a>) = 0 <0.000003>\n"
                         "<... fsync resumed>) = 0 <0.000019>\n")
            .times,
        "0+3 0+19 ");
}

#define IOCB(data, offset)                                                                         \
    "{aio_data=" data ", aio_lio_opcode=IOCB_CMD_PREAD, aio_fildes=3</a>, aio_buf=0x1, "           \
    "aio_nbytes=512, aio_offset=" offset "}"

TEST(libaios_requests_end_when_they_are_collected)
{
    struct listing listing = listing_of_calls(
        "io_submit(0x7f00, 3, [" IOCB("0x1", "0") ", " IOCB("0x2", "512") ", " IOCB(
            "0x3", "1024") "]) = 2 <0.000004>\n"
                           "io_getevents(0x7f00, 1, 1, [{data=0x2, obj=0x9, res=-5, res2=0}], "
                           "NULL) = 1 <0.000001>\n"
                           "io_getevents(0x7f00, 1, 1, [{data=0x1, obj=0x8, res=100, res2=0}], "
                           "NULL) = 1 <0.000002>\n"
                           "io_submit(0x7f00, 1, [" IOCB("0", "4096") "]) = 1 <0.000004>\n");

    ck_assert_str_eq(listing.events,
                     "read /a 100 async\nread /a @512 failed async\nread /a @4096 512 async\n");
    ck_assert_str_eq(listing.times, "0+22 0+11 30+0 ");
    ck_assert_uint_eq(listing.facts.caveats, TRACE_SLOWED);
}

TEST(the_time_of_day_goes_past_midnight)
{
    struct listing listing = listing_of_text("23:59:59.999990 fsync(3</a>) = 0\n"
                                             "00:00:00.000010 fsync(3</a>) = 0\n"
                                             "13:00:00 fsync(3</a>) = 0\n");

    ck_assert_str_eq(listing.times, "0+0 20+0 46800000010+0 ");
    ck_assert(!listing.facts.has_threads && !listing.facts.has_durations);
}

TEST(relative_times_add_up)
{
    ck_assert_str_eq(
        listing_of_text("7      0.000000 fsync(3</a>) = 0\n7      0.000020 getpid() = 7\n"
                        "7      0.000005 fsync(3</a>) = 0\n")
            .times,
        "0+0 25+0 ");
}

TEST(on_a_terminal_the_first_task_gets_its_pid_late)
{
    struct listing listing =
        listing_of_text("1.0 " OPEN_A "1.1 " THREAD "strace: Process 8 attached\n"
                        ") = 8\n[pid     8] 1.2 " READ_A "[pid     7] 1.3 " READ_A
                        "[pid     8] 1.4 +++ exited with 0 +++\n1.5 " READ_A);

    ck_assert_str_eq(listing.events, "open /a\nread /a 10\nread /a @10 10\nread /a @20 10\n");
    ck_assert_str_eq(listing.threads, "0 8 0 0 ");
}

TEST(a_descriptor_that_strace_could_not_name_is_counted_as_lost)
{
    ck_assert_uint_eq(listing_of_calls(READ_A "2 read(5, \"\", 1) = 1\n").facts.lost_events, 1);
}

TEST(the_longest_silent_of_too_many_tasks_are_forgotten)
{
    shell_ok("for pids in 1 \"$(seq 2 40000)\" '1 40000'; do "
             "printf '%%s 1.5 read(3</a>, \"\", 1) = 1\\n' $pids; done > log");

    const char *events = listing_of_file("log").events;

    ck_assert_str_eq(events + strlen(events) - 43, "read /a 1 no-offset\nread /a @1 1 no-offset\n");
}

TEST(a_cut_line_gives_no_event)
{
    const char *text = "1 1.5 fsync(3</a>) = 0\n1 1.6 read(3</a>, \"\", 4096) = 4096 <0.000100>";

    ck_assert_uint_eq(listing_check_cuts(text, strcspn(text, "\n") + 2, strlen(text)), 0);
}

static const char *const mistakes[][2] = {
    { "7 open(\"/secret\", O_RDONLY) = 3</secret>\n", "t has no times; run strace with -f -ttt" },
    { "7 1.5 open(\"/secret\", O_RDONLY) = 3\n",
      "line 1: the descriptor has no path; run strace with -y" },
    { "1.5 fork() = 8\n", "run strace with -f, and not -ff" },
    { "% time     seconds  usecs/call     calls    errors syscall\n", "without -c" },
    { "7 1.5 open(\"/secret\", 0x42) = 3</secret>\n", "without -X raw" },
    { "7 1.5 " READ_A "secret\n", "line 2: this is not a line of strace's; run it with -o FILE" },
    { "7 1.5 " READ_A "7 1.6 secret(1, 2\n", "line 2: the call has no result" },
    { "7 1.5 " READ_A "7 1.6 write(3</a>, \"secret, 1) = 1\n", "line 2: the call's arguments" },
    { "7 1.5 " READ_A "7 1.6 ftruncate(3</a>, secret) = 0\n", "line 2: the call's arguments" },
    { "7 1.5 " READ_A "7 1.6 pread64(3</a>, \"\", 1, secret) = 1\n",
      "line 2: the call's arguments" },
    { "7 1.5 " READ_A "7 1.6 ( secret ...>\n) a(\n", "line 2: this is not a line of strace's" },
    { "--- \n7 1.5 " READ_A, "line 1: this is not a line of strace's" },
    { "7 1.5 " READ_A "7 " READ_A, "line 2: the line has no time" },
};

TEST_EACH(a_missing_option_or_a_bad_line_is_named, mistakes)
{
    const char *error = listing_of_text(mistakes[_i][0]).error;

    assert_contains(error, mistakes[_i][1]);
    assert_lacks(error, "secret");
}
