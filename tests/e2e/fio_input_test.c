/* fio's job files and command lines, as people write, save and paste them; and a job file in the
 * place of a profile. What a job does is tested by subject, and against fio in tests/differential.
 */
#include <unistd.h>

#include "support/shell.h"

#define CONVERT "diskspd-fio --diskspd-brief "

static const char clean_job[] = "[global]\nrw=randread\nbsrange=4k-16k\n"
                                "[first]\nfilename=données.dat\nsize=1m\ntime_based\nruntime=3\n";

/* Each is a filter from the clean file to the saved one. */
static const char *const savings[] = {
    "sed 's/$/\\r/'",
    "tr '\\n' '\\r'",
    "{ printf '\\357\\273\\277'; sed 's/$/\\r/'; printf '\\032'; }",
    "sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
    "iconv -f UTF-8 -t UTF-16BE",
    "iconv -f UTF-8 -t WINDOWS-1252",
    "head -c -1",
    "sed 's/^/\u00a0 \\t/; s/$/\u00a0\u200b/; s/=/\u00a0= /'",
    "sed 's/k-/k\u2013/'",
    "sed '1i```ini' | sed '$a```'",
    "sed 's/$/ ; a comment = [x]/; 1i# -- start --' | sed G",
    "sed 's/first/ first /; s/^rw=/readwrite=/; s/time_based/&=1/; s/^size/size=9g\\n&/'",
};

TEST_EACH(job_file_as_saved, savings)
{
    write_text("clean.fio", clean_job);
    shell_ok("cat clean.fio | %s >saved", savings[_i]);

    const char *clean = shell_ok("diskspd -Rpxml --brief -X clean.fio").out;

    assert_contains(clean, "<Path>données.dat</Path>");
    ck_assert_str_eq(shell_ok("diskspd -Rpxml --brief -X saved").out, clean);
    ck_assert_str_eq(shell_ok(CONVERT "- <saved").out, clean);
}

static const char *const typings[] = {
    "-name=a -size=1m -bs=8k -direct=1 -rw=randread",
    "--name a --size 1m --blocksize 8k --direct 1 --readwrite randread",
    "--size=1m --rw=randread --name=global --bs=8k --name=a --direct=1",
    "--name=a --size=1m --bs=4k --bs=8k --buffere=0 --readw=randread",
    "\u2013name=a \u2014size=1m \u2212\u2212bs=8k --direct=1 --rw=randread",
    "--name=a ' --size=1m' '--bs=8k\u00a0--direct=1' '' '--rw=randread\r'",
    "--name=a --thread --size=1m --bs=8192 --direct=1 --rw=randread --eta-newline=1 --max-jobs 1",
    "--name=a --size=1024k --kb_base=1000 --bs=8KiB --direct=1 --rw=randread",
    "--bs=4k job.fio --direct=1 --section=a",
};

TEST_EACH(command_line_as_typed, typings)
{
    write_text("job.fio", "[global]\nbs=8k\n[a]\nsize=1m\nrw=randread\n[b]\nnonsense\n");
    ck_assert_str_eq(shell_ok(CONVERT "%s", typings[_i]).out,
                     shell_ok(CONVERT "--name=a --size=1m --bs=8k --direct=1 --rw=randread").out);
}

static const struct {
    const char *job, *same;
} meanings[] = {
    { "[a]\n[global]\nbs=8k\n[b]\n", "[a]\nbs=4k\n[b]\nbs=8k\n" },
    { "[global]\nname=g\n[a]\n", "[a]\n" },
    { "[a]\nbs=8k\nkb_base=1000\n", "[a]\nbs=8000\n" },
    { "[a]\nbs=${BLOCK}k\nfilename=${UNSET}f\n", "[a]\nbs=16k\nfilename=f\n" },
    { "[a]\nbs=($pagesize+$pagesize)/$pagesize*512\n", "[a]\nbs=1k\n" },
    { "[a]\nbs=1k\ninclude sub/outer\ndirect=1\n", "[a]\nbs=2k\nrw=write\ndirect=1\n" },
};

TEST_EACH(job_means, meanings)
{
    shell_ok("mkdir sub; printf 'bs=2k\\ninclude inner\\n' >sub/outer; echo rw=write >sub/inner");
    write_text("job.fio", meanings[_i].job);
    write_text("same.fio", meanings[_i].same);
    ck_assert_str_eq(shell_ok("BLOCK=16 " CONVERT "--size=1m job.fio").out,
                     shell_ok(CONVERT "--size=1m same.fio").out);
}

TEST(machine_variables_are_the_machine_s)
{
    write_text("job.fio", "[a]\nfilename=f.$ncpus.$pagesize.$mb_memory\n");
    assert_contains(
        shell_ok(CONVERT "job.fio").out,
        shell_ok("printf f.%%s.%%s.%%s $(getconf _NPROCESSORS_ONLN) $(getconf PAGESIZE) "
                 "$(awk '/MemTotal/ { print int($2 / 1024) }' /proc/meminfo)")
            .out);
}

TEST(several_files_run_in_turn_and_keep_their_globals_apart)
{
    write_text("1.fio", "[global]\nbs=8k\n[a]\n");
    write_text("2.fio", "[b]\n");
    write_text("same.fio", "[a]\nbs=8k\n[b]\nstonewall\n");
    ck_assert_str_eq(shell_ok(CONVERT "--size=1m 1.fio 2.fio").out,
                     shell_ok(CONVERT "--size=1m same.fio").out);
}

static const struct {
    const char *job, *arguments, *message;
} refusals[] = {
    { "bs=4k\n[a]\n", "", "job.fio:1: this line stands outside any section" },
    { "[a] b\n", "", "job.fio:1: a section's name stands alone" },
    { "[global]\nbs=4k\n", "", "there is no job" },
    { "[a]\n\nsize=1.5m\n", "", "job.fio:3: size takes a whole number" },
    { "[a]\nruntime=1min\n", "", "job.fio:2: runtime takes a whole number of seconds" },
    { "[a]\ndirect=true\n", "", "direct takes 0 or 1" },
    { "[a]\ndirect\n", "", "direct needs 0 or 1" },
    { "[a]\ntime_based=${UNSET}\n", "", "time_based needs 0 or 1" },
    { "[a]\nbs=$BLOCK\n", "", "a variable is written ${NAME}" },
    { "[a]\nbs=${BLOCK\n", "", "${ has no closing }" },
    { "[a]\nbs=1k,2k,3k,4k\n", "", "bs takes" },
    { "[a]\nrw=RandRead\n", "", "rw=RandRead is refused" },
    { "[a]\niodept=4\n", "", "job.fio:2: unknown option \"iodept\"; did you mean iodepth?" },
    { "[a]\nexec_prerun=touch ran\n", "", "job.fio:2: exec_prerun=touch ran is refused" },
    { "[global]\nexec_postrun=touch ran\n[a]\n", "", "job.fio:2: exec_postrun" },
    { "[a]\nioscheduler=none\n", "", "ioscheduler=none is refused" },
    { "[a]\ninclude job.fio\n", "", "an included file holds options, and no [sections]" },
    { "[a]\ninclude self\n", "", "self:1: include goes deeper than the limit of 8" },
    { "[a]\ninclude pipe\n", "", "no regular file" },
    { "[a]\ninclude missing\n", "", "job.fio:2: include: cannot open missing" },
    { "[a]\nnumjobs=4096\n[b]\n", "", "is refused: the jobs that run together may have 4,096" },
    { "[a]\nnrfiles=100000\n", "", "nrfiles=100000 is refused" },
    { "[a]\n", "--section=b", "there is no job [b]" },
    { "[a]\n", "--io=4", "options start with \"io\"" },
    { "[a]\n", "--bs '' --direct=1", "bs needs" },
    { "[a]\n", "--output-format=xml", "output-format takes a list of" },
    { "[a]\n", "--client=somewhere", "client is refused" },
    { "[a]\n", "--diskspd-report=r.xml", "--report" },
    { "[a]\n", "missing.fio", "cannot open missing.fio" },
};

TEST_EACH(refused_before_anything_is_done, refusals)
{
    shell_ok("mkfifo pipe; echo include self >self");
    write_text("job.fio", refusals[_i].job);

    struct ran ran = shell_expect(3, "diskspd-fio --size=1m job.fio %s", refusals[_i].arguments);

    assert_contains(ran.err, refusals[_i].message);
    ck_assert_str_eq(ran.out, "");
    ck_assert_str_eq(shell_ok("ls").out, "job.fio\npipe\nself\n");
}

TEST(the_manual_s_table_is_that_of_the_options)
{
    shell_ok("cd \"$SOURCE_ROOT/docs\"; \"$BUILD_ROOT/print-reference\" jobs <from-fio.md | diff "
             "from-fio.md -");
}

static const struct {
    const char *making, *message;
} excesses[] = {
    { "{ echo [a]; yes bs=4k | head -c 20M; }", "over the limit of 1 MiB" },
    { "seq -f [j%g] 4097", "job.fio:4097: there are more jobs than the limit of 4,096" },
    { "for j in 1 2 3 4 5; do echo [j$j]; echo stonewall; echo numjobs=4096; done",
      "16,384 files" },
    { "{ echo [a]; for i in 1 2 3 4 5 6; do yes include $((i + 1)) | head -n 99 >$i; done; : >7; "
      "echo include 1; }",
      "more includes than the limit" },
};

TEST_EACH(input_past_a_limit_is_refused, excesses)
{
    shell_ok("%s >job.fio", excesses[_i].making);
    assert_contains(shell_expect(3, "diskspd-fio --size=1m job.fio").err, excesses[_i].message);
}

TEST(a_job_that_serves_as_a_profile_reads_nothing_else)
{
    write_text("secret", "password=swordfish\n");
    write_text("job.fio", "[a]\ninclude secret\nfilename=${HOME}\n");

    const char *errors = shell_expect(3, "diskspd -X job.fio").err;

    assert_contains(errors, "job.fio:2: include is refused");
    assert_contains(errors, "job.fio:3: ${HOME} is refused");
    assert_lacks(errors, "password");
    write_text("secret", "[default]\npassword=swordfish\n");
    write_text("p.xml", "<Profile Extends='secret'/>");
    assert_lacks(shell_expect(3, "diskspd -X p.xml").err, "password");
}

TEST(a_job_file_can_be_checked_compared_and_extended)
{
    write_text("a.fio", "[db]\nsize=1m\nbs=8k\nnumjobs=2\n");
    write_text("b.fio", "[db]\nsize=1m\nbs=16k\nnumjobs=2\n");
    write_text("bad.fio", "[db]\nbs=1.5k\n");
    write_text("p.xml", "<Profile Extends='a.fio'><Description>Mine</Description></Profile>");
    ck_assert_str_eq(shell_ok("diskspd --check a.fio b.fio p.xml").out, "");
    assert_contains(shell_expect(3, "diskspd --check bad.fio").out, "bad.fio:2: bs takes");
    assert_contains(shell("diskspd --diff a.fio b.fio").out, "16K");
    assert_contains(shell_ok("diskspd -Rpxml --brief -X p.xml").out, "<Path>db.{n0}.0</Path>");
    ck_assert_str_eq(shell_ok("diskspd -Rpxml -X a.fio --set db.BlockSize=16K").out,
                     shell_ok("diskspd -Rpxml -X b.fio").out);
}

TEST(a_job_gets_rounds_and_gates_and_its_clones_can_be_varied)
{
    write_text("job.fio", "[db]\nsize=1m\nrw=randread\nnumjobs=2\ntime_based\nruntime=100ms\n");
    assert_contains(
        shell_expect(4, "diskspd -X job.fio --repeat 2 --require 'iops>4000000000' --out r.xml")
            .out,
        "IOPS");
    ck_assert_str_eq(shell_ok("xmllint --xpath 'count(/Results/TimeSpan)' r.xml").out, "2\n");
    shell_ok("diskspd -X job.fio --vary db.Count=1,3");
    ck_assert_str_eq(shell_ok("ls db.*").out, "db.0.0\ndb.1.0\ndb.2.0\n");
}

TEST(any_names_of_jobs_give_a_valid_profile)
{
    write_text("job.fio",
               "[global]\nsize=1m\nfilename=f\n[read]\n[a]\nnumjobs=2\n[a1]\n[A]\n[a]\nnumjobs=2\n"
               "[4k "
               "<&>]\n[日本]\n[span1]\n[target1]\n[clone]\n[a]\nstonewall\n[clone1]"
               "\nstonewall\nnumjobs=2\n");
    write_text("p.xml", shell_ok("diskspd -Rpxml --brief -X job.fio").out);
    ck_assert_str_eq(shell_ok("diskspd -Rpxml -X p.xml").out,
                     shell_ok("diskspd -Rpxml -X job.fio").out);
}

TEST(a_job_file_or_what_it_includes_is_never_a_target)
{
    write_text("job.fio", "[a]\nrw=write\nsize=4k\ninclude more\n");
    write_text("more", "filename=${FILE}\n");
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_ne(
            shell("FILE=%s; export FILE; diskspd-fio job.fio --diskspd-overwrite=$FILE",
                  i ? "more" : "job.fio")
                .status,
            0);
    ck_assert_str_eq(read_text("more"), "filename=${FILE}\n");
    assert_contains(read_text("job.fio"), "include more");
}

TEST(a_missing_size_is_asked_for_in_fio_s_words)
{
    assert_contains(shell_expect(1, "diskspd-fio --name=a").err, "give a size: size=1g");
}

TEST(it_answers_to_any_name_that_ends_in_fio)
{
    ck_assert_int_eq(symlink(build_path("diskspd"), "fio"), 0);
    ck_assert_str_eq(
        shell_ok("./fio --version | grep -cx 'fio-3.33-diskspd-[0-9.]*'; ./fio -v | wc -l").out,
        "1\n1\n");
    assert_contains(shell_ok("./fio --help").out, "json+");
}

TEST(a_run_that_succeeds_says_nothing_on_standard_error)
{
    struct ran ran = shell_ok("diskspd-fio --name=a --size=1m --time_based");

    ck_assert_str_eq(ran.err, "");
    assert_contains(ran.out, "time_based");
}
