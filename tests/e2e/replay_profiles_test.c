/* Replay in profiles and results: what it may read and write, and what it goes with. */
#include "support/shell.h"
#include "support/xpath.h"

#define HEADER "time,op,offset,length\n"
#define READS HEADER "0,read,0,4096\n0.01,read,8192,4096\n"
#define MIX READS "0.02,write,4096,4096\n0.03,flush,0,0\n"
#define RUN "diskspd -c1M --set Replay=t.csv "

static void write_profile(const char *path, const char *trace)
{
    write_text(path, test_format("<Profile><TimeSpans><TimeSpan><Targets><Target><Path>*1</Path>"
                                 "<FileSize>1M</FileSize><Replay>%s</Replay></Target></Targets>"
                                 "</TimeSpan></TimeSpans></Profile>",
                                 trace));
}

static const char *const changes[] = { "0.02,write,4096,4096\n", "0.02,trim,4096,4096\n" };

TEST_EACH(the_guard_sees_a_single_write_or_trim, changes)
{
    shell_ok("seq 100000 > mine; cp mine before; echo time,op,offset,length > t.csv;"
             "yes 0,read,0,4096 | head -1000 >> t.csv");
    shell_ok("diskspd --set Replay=t.csv mine");
    write_text("t.csv", test_format("%s%s", read_text("t.csv"), changes[_i]));
    assert_contains(shell_expect(1, "diskspd --set Replay=t.csv mine").err, "--overwrite");
    shell_ok("cmp mine before");
    shell_ok("diskspd --set Replay=t.csv mine --overwrite mine");
    shell_expect(1, "cmp mine before");
}

TEST(the_trace_is_never_overwritten)
{
    write_text("t.csv", test_format("%s0.1,write,0,8\n", HEADER));
    shell_ok("cp t.csv before; ln t.csv same");
    assert_contains(shell("diskspd --set Replay=t.csv same --overwrite same").err, "the trace");
    assert_contains(shell(RUN "t.dat --out t.csv").err, "the trace");
    assert_contains(shell(RUN "t.dat --live csv:t.csv").err, "the trace");
    shell_ok("cmp t.csv before && test ! -e t.dat");
}

TEST(a_bad_line_is_named_and_not_quoted)
{
    write_text("t.csv", READS "0.02,secret,0,4096\n");

    const char *err = shell_expect(3, RUN "t.dat").err;

    ck_assert_msg(strstr(err, "t.csv:4") || strstr(err, "line 4"), "%s", err);
    assert_lacks(err, "secret");
    write_profile("p.xml", "t.csv");
    shell_expect(3, "diskspd --check p.xml");
    shell_ok("test ! -e t.dat");
}

static const char *const outside[] = { "../t.csv", "link", "up/t.csv", "../missing",
                                       "/etc/passwd" };

TEST_EACH(a_profile_reads_no_trace_outside_its_directory, outside)
{
    write_text("t.csv", READS);
    shell_ok("mkdir p; ln -s ../t.csv p/link; ln -s .. p/up");
    write_profile("p/p.xml", outside[_i]);
    assert_contains(shell_expect(3, "diskspd -X p/p.xml t.dat").err, "[X21]");
    shell_ok("diskspd -X p/p.xml t.dat --set Replay=t.csv");
}

TEST(a_path_starts_from_the_file_that_states_it)
{
    shell_ok("mkdir -p base/traces");
    write_text("base/traces/t.csv", READS);
    write_profile("base/p.xml", "traces/t.csv");
    write_text("mine.xml", "<Profile Extends='base/p.xml'/>");
    ck_assert_double_eq(xpath_metric(shell_ok("diskspd -X mine.xml t.dat -Rxml").out, "ios"), 2);
    shell_ok("diskspd --check mine.xml");
}

TEST(a_changed_trace_is_another_profile)
{
    write_text("t.csv", MIX);
    shell_ok(RUN "t.dat --repeat 2 --out r.xml; touch t.csv");
    assert_contains(shell_ok(RUN "t.dat --repeat 2 --out r.xml --resume").err, "is finished");
    shell_ok("sed -i s/8192/4096/ t.csv");
    assert_contains(shell_expect(3, RUN "t.dat --repeat 2 --out r.xml --resume").err,
                    "Replay.Hash");
    assert_contains(shell_ok("diskspd -X r.xml --out again.xml").err, "has changed");
    assert_contains(shell("diskspd --diff r.xml again.xml").out, "Hash");
}

TEST(a_result_is_reported_without_its_trace)
{
    write_text("t.csv", MIX);
    shell_ok(RUN "t.dat --vary Load=100,200 --out r.xml --out fresh.md --live csv:l.csv "
                 "--set Log.Latency=log --set Log.Interval=0; rm t.csv");
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    shell_ok("diskspd --report r.xml --out r.md --out r.txt --out r.html --out r.json --out r.csv");
    ck_assert_str_eq(read_text("r.md"), read_text("fresh.md"));
    assert_contains(read_text("r.md"), "replay of");
    assert_contains(read_text("r.txt"), "flush latency from the due time");
    shell_expect(1, "grep -iw nan r.md r.txt r.html r.json r.csv l.csv");
    ck_assert_str_eq(shell_ok("cat log*_lat*.log | wc -l").out, "6\n");
}

TEST(a_directory_gets_a_file_that_holds_the_trace)
{
    write_text("t.csv", HEADER "0,read,0,4096\n2.5,read,1610608640,4096\n");

    struct ran ran = shell("mkdir d; diskspd --set Replay=t.csv --set Load=50 --dry-run d");

    assert_contains(ran.status ? ran.err : ran.out, "1.5 GiB");
    assert_contains(shell_ok(RUN "--set Load=50 --dry-run d").out, "at least 5 s");
}

static const char *const contents[] = { "-Z", "-Zr", "-Z64K",
                                        "--set WriteBufferContent.Pattern=scrambled" };

TEST_EACH(writes_of_any_size_change_only_their_own_bytes, contents)
{
    write_text("t.csv", HEADER "0,write,7,5001\n0.001,write,9000,3\n");
    shell_ok("head -c 16384 /dev/zero | tr '\\0' x > t.dat");
    shell_ok("diskspd --set Replay=t.csv %s t.dat --overwrite t.dat", contents[_i]);

    size_t bytes, changed = 0;
    const char *data = read_bytes("t.dat", &bytes);

    ck_assert_uint_eq(bytes, 16384);
    for (size_t i = 0; i < bytes; i++) {
        changed += data[i] != 'x';
        ck_assert(data[i] == 'x' || (i >= 7 && i < 5008) || (i >= 9000 && i < 9003));
    }
    ck_assert_uint_gt(changed, 4900);
}

TEST(a_brief_profile_keeps_its_depth)
{
    write_profile("p.xml", "absent.csv");
    assert_lacks(shell_ok("diskspd -X p.xml -Rpxml --brief").out, "RequestCount");
    assert_contains(shell_ok("diskspd -X p.xml -Rpxml --brief --set RequestCount=2").out,
                    "<RequestCount>2<");
    ck_assert_str_eq(shell_ok("diskspd -X p.xml -Rpxml | diskspd -X - -Rp").err, "");
}

static const struct {
    int status;
    const char *flags, *said;
} combinations[] = {
    { 3, "--set Verify=true", "Verify cannot be combined with Replay" },
    { 3, "-t2", "ThreadsPerFile 2 cannot be combined with Replay" },
    { 3, "-F2", "ThreadCount 2 cannot be combined with Replay" },
    { 3, "-Sm", "MemoryMappedIo cannot be combined with Replay" },
    { 3, "-g10", "Throughput 10 cannot be combined with Replay" },
    { 3, "--set Throttle.ReadIops=5", "Throttle cannot be combined with Replay" },
    { 3, "--set Rate=10", "times of its own" },
    { 3, "--set Passes=2", "goes through its trace once" },
    { 3, "--vary BlockSize=4K,8K", "no effect on a target with Replay" },
    { 3, "--vary Replay=t.csv,u.csv", "cannot be varied" },
    { 3, "--journal j", "its Replay cannot have Verify" },
    { 3, "--require 'trim.p99<1ms'", "the trace has no such request" },
    { 3, "-Su", "t.csv:6: the request is not in whole sectors" },
    { 3, "--set Replay=.", "not a regular file" },
    { 1, "-f2K", "the trace's largest request of 4 KiB does not fit" },
    { 0, "-w50", "WriteRatio has no effect on a target with Replay" },
    { 0, "--set Replay= --set ReplayDisk=all", "has no effect without Replay" },
};

TEST_EACH(what_does_not_go_with_it_is_named, combinations)
{
    write_text("t.csv", MIX "0.04,read,100,10\n");
    assert_contains(
        shell_expect(combinations[_i].status, RUN "--dry-run t.dat %s", combinations[_i].flags).err,
        combinations[_i].said);
}

TEST(a_baseline_of_another_trace_passes_no_limit)
{
    write_text("t.csv", READS);
    shell_ok(RUN "t.dat --repeat 2 --out base.xml");
    assert_lacks(shell(RUN "t.dat --repeat 2 --baseline base.xml").err, "another trace");
    write_text("t.csv", READS "0.02,read,0,512\n");

    struct ran ran =
        shell_expect(5, RUN "t.dat --repeat 2 --baseline base.xml --require 'iops~99%%'");

    assert_contains(ran.err, "another trace");
    assert_contains(ran.out, "not the same");
}

TEST(a_trace_with_its_newest_row_first_is_refused)
{
    write_text("t.csv", HEADER "0.5,read,0,4096\n0.25,read,0,4096\n0,read,0,4096\n");
    assert_contains(shell_expect(3, RUN "t.dat").err, "sort the rows by time");
}
