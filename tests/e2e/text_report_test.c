/* The text report's layout: for a Windows result with figures worked out by hand, and for ours. */
#include "support/shell.h"

#define WINDOWS "\"$SOURCE_ROOT/tests/fixtures/windows-result.xml\""
#define RUN "diskspd -c1M -b4K -W0 -d0.1 "
#define DASHES_10 "----------"
#define DASHES_40 DASHES_10 DASHES_10 DASHES_10 DASHES_10
#define RULE_114 DASHES_40 DASHES_40 DASHES_10 DASHES_10 DASHES_10 "----\n"

static const char *const windows_blocks[] = {
    "\t\tusing FILE_FLAG_RANDOM_ACCESS hint\n"
    "\t\tthreads per file: 3\n"
    "\t\tusing I/O Completion Ports\n"
    "\t\tIO priority: normal\n"
    "\t\tIO Distribution:\n"
    "\t\t    70% of IO => [     0    -      1MiB)\n"
    "\t\t     0% of IO => [     1MiB -      3MiB)\n"
    "\t\t    20% of IO => [     3MiB -      6MiB)\n"
    "\t\t    10% of IO => [     6MiB -       end)\n"
    "\nSystem information:\n\n"
    "\tcomputer name: SQL01\n"
    "\tstart time: 2025/01/02 03:04:05 UTC\n\n"
    "\tcpu count:\t\t3\n\tcore count:\t\t2\n\tgroup count:\t\t2\n\tnode count:\t\t2\n"
    "\tsocket count:\t\t2\n\theterogeneous cores:\ty\n\n"
    "\tactive power scheme:\tBalanced (1234)\n\nResults for timespan 1:\n",

    "\nactual test time:\t2.00s\nthread count:\t\t3\n\n"
    "Socket | Node | Group | Core | Class | CPU |  Usage |  User  | Kernel |  Idle\n" DASHES_40
        DASHES_10 DASHES_10 DASHES_10 "---------\n"
    "      0|     0|      0|     0|     1P|    0|  25.00%|   5.00%|  20.00%|  75.00%\n"
    "      0|     0|      0|     0|     1P|    1|   5.00%|   1.00%|   4.00%|  95.00%\n"
    "      1|     1|      1|     0|     0 |    0|   0.00%|   0.00%|   0.00%| 100.00%\n",

    "\navg.                                       |  10.00%|   2.00%|   8.00%|  90.00%\n\n"
    "Effective IO Distributions\n"
    "--------------------------\n"
    "target: D:\\load\\a.dat [thread: 0 - 2]\n"
    "    77.8% of IO => [     0    -      1MiB)\n"
    "    22.2% of IO => [     3MiB -      5MiB)\n",

    /* Thread 0 pools 1 ± 0.5 and 3 ± 0.5 in equal numbers: 2 ± sqrt(1.25). */
    "\nTotal IO\n"
    "thread |       bytes     |     I/Os     |    MiB/s   |  I/O per s |  AvgLat  | IopsStdDev | "
    "LatStdDev |  file\n" RULE_114
    "     0 |      2097152000 |         2000 |    1000.00 |    1000.00 |    2.000 |      50.00 | "
    "    1.118 | D:\\load\\a.dat (5MiB)\n"
    "     1 |      2097152000 |         2000 |    1000.00 |    1000.00 |    1.000 |      50.00 | "
    "    0.500 | D:\\load\\a.dat (5MiB)\n"
    "     2 |               0 |            0 |       0.00 |       0.00 |    0.000 |       0.00 | "
    "      N/A | D:\\load\\a.dat (5MiB)\n" RULE_114
    "total:        4194304000 |         4000 |    2000.00 |    2000.00 |    1.500 |     100.00 | "
    "    1.000\n\nRead IO\n",

    "total:        1048576000 |         1000 |     500.00 |     500.00 |    3.000 |       0.00 | "
    "    0.500\n\n"
    "Total latency distribution:\n"
    "  %-ile |  Read (ms) | Write (ms) | Total (ms)\n" DASHES_40 "------\n"
    "    min |      0.100 |      2.000 |      0.100\n"
    "   25th |      0.500 |      2.500 |      0.600\n",

    "9-nines |      6.000 |     12.500 |     12.500\n"
    "    max |      6.000 |     12.500 |     12.500\n\n"
    "Wait Statistics\n"
    "thread | completion wait | throttle wait  -  sleep | lookaside | 0 - 7+ complete per "
    "lookaside\n" DASHES_40 DASHES_40 DASHES_10 "-----\n"
    "     0 |            2000 |             7  -      3 |         9 | 1 2 3 0 0 0 0 3\n",

    "\nNotes on timespan 1:\n"
    "\ttoo few samples for percentiles: read from 4-nines on (3000 I/Os), "
    "write from 4-nines on (1000 I/Os), total from 4-nines on (4000 I/Os)\n",
};

TEST_EACH(windows_result_has_diskspds_layout, windows_blocks)
{
    assert_contains(shell_ok("diskspd --report " WINDOWS " -Rtext").out, windows_blocks[_i]);
}

/* 1 / 8 is a tie, which printf rounds to even. 1.005 is stored just below its tie, and 2.675 too,
 * though multiplying that by 100 gives exactly 267.5. */
static const struct {
    const char *ios, *seconds, *cell;
} roundings[] = {
    { "1", "8.00", "0.12" },
    { "3", "8.00", "0.38" },
    { "201", "200.00", "1.00" },
    { "535", "200.00", "2.67" },
    { "6000000000", "2.00", "3000000000.00" },
};

TEST_EACH(derived_rates_round_as_printf_does, roundings)
{
    shell_ok("sed 's/<IOCount>0</<IOCount>%s</; s/Seconds>2.00</Seconds>%s</' " WINDOWS " >r.xml",
             roundings[_i].ios, roundings[_i].seconds);
    struct ran row =
        shell_ok("diskspd --report r.xml -Rtext | grep -m1 '^     2 |' | cut -d'|' -f5");

    ck_assert_str_eq(row.out, test_format(" %10s \n", roundings[_i].cell));
}

static const struct {
    const char *flags, *lines;
} parameters[] = {
    { "-b1536", "\t\tblock size: 1.50KiB\n\t\tusing sequential I/O (stride: 1.50KiB)\n" },
    { "-b512 -f1000G -B1050624", "\t\tbase file offset: 1.00MiB\n\t\tmax file size: 1000GiB\n" },
    { "-Sw", "\t\tusing software cache\n"
             "\t\thardware and software write caches disabled, writethrough on\n" },
    { "-w30 -rs20 -b4K", "\t\tperforming mix test (read/write ratio: 70/30)\n\t\tblock size: 4KiB\n"
                         "\t\tusing mixed random/sequential I/O (20% random) "
                         "(alignment/stride: 4KiB)\n" },
    { "-F2 -O8 -a1,0", "\tthread pool with 2 threads\n"
                       "\tnumber of outstanding I/O operations per thread: 8\n"
                       "\tadvanced affinity round robin (group/core): 0/1, 0/0\n" },
    { "-F2 -O8", "\t\trelative IO weight in thread pool: 1\n\t\tIO priority: normal\n" },
    { "-r -rdpct60/15:0/25", "\t\t    60% of IO => [ 0% -  15%) of target\n"
                             "\t\t     0% of IO => [15% -  40%) of target\n"
                             "\t\t    40% of IO => [40% - 100%) of target\n" },
    { "-w100 -Z1M", "\t\twrite buffer size: 1MiB\n\t\twrite buffer source: random fill\n" },
    { "-g100i -I1", "\t\tIO priority: very low\n\t\tthroughput rate-limited to 100 IOPS\n" },
    { "-:26", "\n\nExperiment Flags: 0x1a (26)\n\nInput parameters:\n" },
    { "-fs",
      "\t\tusing POSIX_FADV_SEQUENTIAL hint\n\t\tthreads per file: 1\n\t\tusing io_uring\n" },
    { "-Sm -Nv -w100", "\t\tmemory mapped I/O enabled, flush mode: msync\n" },
    { "--set Rate=500 --set FlushEvery=8 -w100",
      "\t't.dat': 500 I/Os every 1s (even), writes a flush: 8\n" },
};

TEST_EACH(parameters_are_printed_alone, parameters)
{
    struct ran ran = shell_ok("diskspd -Rptext %s t.dat", parameters[_i].flags);

    assert_contains(ran.out, parameters[_i].lines);
    assert_lacks(ran.out, "System information");
    assert_lacks(ran.out, "Trust");
}

TEST(system_is_printed_alone)
{
    struct ran ran = shell_ok("diskspd -Rstext");

    ck_assert_ptr_eq(strstr(ran.out, "System information:\n\n\tcomputer name: "), ran.out);
    assert_contains(ran.out, "\tkernel: ");
}

TEST(scripts_find_their_lines_whatever_the_target_is_called)
{
    shell_ok(RUN "-L -D50 -w50 'a\ntotal: 1' 'b\navg. 2' >r.txt");

    ck_assert_str_eq(shell_ok("grep -ci '^total:' r.txt; grep -ci '^avg\\.' r.txt").out, "3\n1\n");
    ck_assert_str_eq(shell_ok("sed -n 2p r.txt | cut -c1-14").out, "Command Line: \n");
    ck_assert_str_eq(shell_ok("awk -F'|' '/^total:/ { print NF }' r.txt").out, "7\n7\n7\n");
    ck_assert_str_eq(shell_ok("grep -c '^Latency distribution: ' r.txt").out, "2\n");
}

TEST(additions_follow_diskspds_sections_and_end_with_the_checks)
{
    const char *text = shell_ok(RUN "-L -w100 --set FlushEvery=4 t.dat").out;
    const char *chart = strstr(text, "\n    max | ");

    ck_assert_ptr_nonnull(chart);
    assert_contains(chart, "\tt.dat flush: ");
    assert_contains(chart, "\ttoo few samples for percentiles: write from ");

    text = shell_ok(RUN "-r t.dat").out;
    ck_assert_ptr_nonnull(strstr(text, "\nTrust: "));
    assert_contains(strstr(text, "\nTrust: "), "\n\tcache: ");
    assert_lacks(strstr(text, "\nTrust: "), "\n\n");
}

TEST(several_runs_are_totalled)
{
    shell_ok("awk '/^  <TimeSpan>/ { keep = 1 } /^<.Results>/ { printf \"%%s\", run } "
             "keep { run = run $0 \"\\n\" } 1' " WINDOWS " >r.xml");

    assert_contains(
        shell_ok("diskspd --report r.xml -Rtext").out,
        "write  |      2097152000 |         2000 |     500.00 |     500.00\n"
        "read   |      6291456000 |         6000 |    1500.00 |    1500.00\n" DASHES_40 DASHES_10
            DASHES_10 DASHES_10 "---------\n"
        "total  |      8388608000 |         8000 |    2000.00 |    2000.00\n\n"
        "total test time:\t4.00s\n");
}

/* 0.105 s is printed as 0.10 or 0.11, so rates derived from that would be 5% off. */
TEST(rows_use_the_unrounded_time)
{
    shell_ok("diskspd -c1M -b4K -W0 -d0.105 -F2 -O2 a.dat b.dat --out r.xml >r.txt");

    ck_assert_str_eq(
        shell_ok("awk -F'|' '/[ab].dat \\(/ && ++n <= 4 { print $5 }' r.txt | tr -d ' '").out,
        shell_ok("sed -n 's/.*<Row .* Iops=\"\\([0-9.]*\\) .*/\\1/p' r.xml").out);
    ck_assert_str_eq(shell_ok("grep -c '<Row ' r.xml").out, "4\n");
}
