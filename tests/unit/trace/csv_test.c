#include "unit/trace/listing.h"

#define HEADER "time,op,offset,length\n"

static const char *const alike[] = {
    HEADER "10.5,read,1048576,4096\n10.75,write,0,512\n12,flush,0,0\n12,trim,8192,65536\n",
    "\xef\xbb\xbfLength,Note,OP,Time (s),Offset\r\n4096,\"a, \"\"b\"\"\r\nc\",R,10.5,1048576\r\n"
    "512,5\" disk,W,10.75,0\r\n,,Sync,12,\r\n,,,,\r\n\r\n65536,,DISCARD,12,8192",
    "sep=;\nMy "
    "trace;;;\n\n;time;op;offset;length\n;10,5;read;1.048.576;4.096\n;10,75;write;0;512,00\n"
    ";12;flush\n;12,000;trim;8 192;6,5536E+04\n",
    "\"time\"\t\"op\"\t\"offset\"\t\"length\"\r\"10,5\"\t\" read \"\t\"1,048,576.00\"\t0x1000\r"
    "10,75\twrite\t0\t512\r12\tfsync\t-\t-\r12\tunmap\t8192\t65536\r",
    "time_ms, op, offset, length\n500, read, 1048576, 4096\n750.0, write, 0, 512\n"
    "2000, flush, 512, 512\n2000, trim, 8192, 65536\n",
};

TEST_EACH(a_spreadsheets_habits_change_nothing, alike)
{
    struct listing listing = listing_of_text(alike[_i]);

    ck_assert_str_eq(listing.error, "");
    ck_assert_str_eq(listing.events, "read @1048576 4096\nwrite 512\nflush\ntrim @8192 65536\n");
    ck_assert_str_eq(listing.times, "0+0 250000+0 1500000+0 1500000+0 ");
    ck_assert_int_eq(listing.facts.format, TRACE_CSV);
    ck_assert(listing.facts.has_times && listing.facts.has_disks && !listing.facts.has_durations);
    ck_assert_uint_eq(listing.facts.caveats, 0);
}

TEST(times_keep_every_digit)
{
    ck_assert_str_eq(
        listing_of_text(HEADER "1700000000.000000001,r,0,1\n1700000000.000000003,r,0,1\n").times,
        "0+0 0.002+0 ");
    ck_assert_str_eq(listing_of_text(HEADER "0,r,0,1\n1.5E-05,r,0,1\n").times, "0+0 15+0 ");
}

TEST(a_row_a_little_before_the_first_is_due_at_once)
{
    ck_assert_str_eq(listing_of_text(HEADER "5.1,r,0,1\n5,r,0,1\n5.2,r,0,1\n").times,
                     "0+0 0+0 100000+0 ");
}

TEST(times_disks_and_files_are_optional)
{
    struct listing disks = listing_of_text("op,offset,length,disk\nr,0,1,sda\nw,0,1,sdb\n");
    struct listing files = listing_of_text("file,op,offset,length\n./a//b,r,0,1\n");

    ck_assert_str_eq(disks.events, "read sda 1\nwrite sdb 1\n");
    ck_assert(!disks.facts.has_times && disks.facts.has_disks);
    ck_assert_str_eq(files.events, "read a/b 1\n");
    ck_assert(!files.facts.has_disks);
}

#define MSR_ROW "128166372003061629,hm,0,Read,383496192,32768,1131\n"

static const char *const mistakes[][2] = {
    { HEADER "0,read,0,512\n\n1,secret,0,512\n", "t, line 4: the op is not read, write, flush" },
    { HEADER "0,secret,0,512", "line 2: the op is not" },
    { HEADER "0,read,secret,512\n", "line 2: the offset is not a number" },
    { HEADER "0,read,-512,512\n", "the offset is negative" },
    { HEADER "0,read,0\n", "the length is missing" },
    { HEADER "0,read,0,0.5\n", "the length is not a whole number" },
    { HEADER "0,read,0,\"4,000\"\n", "the length could have three decimals or a thousands" },
    { HEADER "0,read,1.07374E+11,512\n", "the offset has been rounded to scientific notation" },
    { HEADER "1.70000E+09,read,0,512\n", "the time has been rounded" },
    { HEADER "0,read,9223372036854775807,1\n", "the offset is too large" },
    { HEADER "0,read,18446744073709551616,1\n", "the offset is too large" },
    { HEADER "0,5,read,0,512\n", "the row has 5 cells, and should have 4" },
    { HEADER "\"1,234\",read,0,512\n", "the time could have three decimals" },
    { "time_ms;op;offset;length\n999;r;0;1\n1.000;r;0;1\n", "line 3: the time could have three" },
    { "time;op;offset;length\n0,5;r;0;1\n1.5;r;0;1\n", "line 3: the time has a comma where" },
    { HEADER "12:00:01,read,0,512\n", "the time is a time of day" },
    { HEADER "9,read,0,512\n2,read,0,512\n", "line 3: the time is before that of the first row" },
    { HEADER "0,read,0,\"512\n1,read,0,512\n", "line 2: a quotation mark is not closed" },
    { "time,op,offset,size\n", "line 1: the header has no column named length" },
    { "time,op,offset (KiB),length\n", "no column named offset" },
    { "timestamp,op,offset,length\n", "column 1 seems to hold times, in an unknown unit" },
    { "time,op,offset,length,Offset\n", "two columns give the offset" },
    { "op,offset,length,disk,file\n", "in the disk or in the file" },
    { MSR_ROW "128166372003061630,hm,0,secret,0,512,1\n", "line 2: the op is not" },
    { "1.28166E+17,hm,0,Read,0,512,1\n", "line 1: the time has been rounded" },
    { "1,hm,0,secret,0,512,1\n" MSR_ROW, "line 1: the op is not" },
};

TEST_EACH(a_bad_row_is_named_and_not_quoted, mistakes)
{
    const char *error = listing_of_text(mistakes[_i][0]).error;

    assert_contains(error, mistakes[_i][1]);
    assert_lacks(error, "secret");
}

static const char *const last_rows[][2] = {
    { HEADER "1.5,read,0,4096\n", "2.5,write,8192,65536" },
    { "op,length,offset\nread,512,4096\n", "write,512,65536" },
    { "op,offset,length,disk\nread,0,1,sdb1\n", "write,10,100,sdb1" },
    { "op,offset,length,note\nread,0,1,a\n", "write,10,100," },
    { "op,offset,length\nread,0,1\n", "write,10,\"100\"" },
};

TEST_EACH(a_last_row_that_is_cut_gives_no_event, last_rows)
{
    const char *text = test_format("%s%s", last_rows[_i][0], last_rows[_i][1]);
    struct listing whole = listing_of_text(text);

    ck_assert_uint_eq(whole.facts.events, 2);
    ck_assert_uint_eq(whole.facts.caveats, 0);
    ck_assert_uint_eq(listing_check_cuts(text, strlen(last_rows[_i][0]) + 1, strlen(text)), 0);
}

static const char *const msr_titles[] = {
    "", "hm_0\n\nTimestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime\n"
};

TEST_EACH(msr_counts_in_ticks_of_100_ns, msr_titles)
{
    struct listing listing = listing_of_text(test_format(
        "%s" MSR_ROW "128166372013061634,src1,2,Write,512,4096,20\r\n", msr_titles[_i]));

    ck_assert_str_eq(listing.events, "read hm_0 @383496192 32768\nwrite src1_2 @512 4096\n");
    ck_assert_str_eq(listing.times, "0+113.1 1000000.5+2 ");
    ck_assert_int_eq(listing.facts.format, TRACE_MSR);
    ck_assert(listing.facts.has_disks && listing.facts.has_durations);
    ck_assert_uint_eq(listing.facts.span_ns, 1000002500);
}
