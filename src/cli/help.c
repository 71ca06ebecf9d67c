#include "cli/help.h"

#include <string.h>

#include "base/memory.h"
#include "base/report_format.h"
#include "base/version.h"

/* Stands in a section for the names of the report formats. */
#define FORMATS "@FORMATS@"

enum { DESCRIPTION_COLUMN = 20, LINE_COLUMNS = 80 };

static const char usage[] =
    "Measures storage. To begin, name a directory on it:\n"
    "  diskspd /mnt/volume\n"
    "      How good is this storage? Answers in plain words in under a minute,\n"
    "      and leaves nothing behind.\n"
    "\n"
    "Usage: diskspd DIRECTORY\n"
    "       diskspd [FLAG...] TARGET...\n"
    "       diskspd -X PROFILE [OPTION...] [TARGET...]\n"
    "       diskspd --report RESULT... [-RFORMAT] [--baseline RESULT]\n"
    "       diskspd --check PROFILE... | --diff BEFORE AFTER | --fit TRACE\n"
    "\n"
    "A target is a directory, a file or a block device. For example:\n"
    "  diskspd -X quick test.dat --out result.xml --out report.html\n"
    "      Run a shipped profile, and keep the result and a page to send on.\n"
    "  diskspd -c1G -b4K -r -o32 -Su -L test.dat\n"
    "      Create a 1 GiB file and read it at random, 32 at a time, uncached.\n";

/* clang-format off */
static const char *const sections[] = {
    "  diskspd -c1G -b4K -r -Su --vary RequestCount=1,2,4,8,16,32 --repeat 3 test.dat\n"
    "      Find the queue depth beyond which IOPS stop rising.\n"
    "  diskspd -c1G -b8K -r -o64 -Su --vary Rate=100..90000 --require 'p99<2ms' t.dat\n"
    "      Find the highest rate that keeps the 99th percentile under 2 ms.\n"
    "\n"
    "A value follows its flag directly or as the next argument. A SIZE is bytes, or\n"
    "ends in K, M, G or T (powers of 1024) or b (blocks). SECONDS and MS may have a\n"
    "fraction, or a unit of their own: 500ms, 90s, 5m, 12h. Defaults are in brackets.\n",

    "The target\n"
    "  -cSIZE            Create a file this size, or reuse it [in a directory: 1G]\n"
    "  -BSIZE[:LENGTH]   Start at the offset SIZE, and use only LENGTH from there\n"
    "  -fSIZE            Stop at the offset SIZE\n"
    "  --overwrite PATH  Allow changes to a target that holds data of yours\n"
    "  --drop-caches     Empty the whole machine's caches before each run (root)\n"
    "  --dry-run         Say what would run and what would change, and stop\n",

    "What to issue\n"
    "  -bSIZE            Bytes per I/O [64K]\n"
    "  -wPERCENT         Share of writes [0]\n"
    "  -r[SIZE]          Random offsets, at this alignment [the block size]\n"
    "  -rsPERCENT        Make this share of I/Os random, and the rest sequential\n"
    "  -rdpctIO/PART:... Hot spots: -rdpct90/10 sends 90% of random I/O to the first\n"
    "                    10% of the target\n"
    "  -rdabsIO/SIZE:... The same with sizes: -rdabs90/1G\n"
    "  -s[SIZE]          Sequential offsets, this far apart [the block size]. I/O is\n"
    "                    sequential unless you give -r or -rs\n"
    "  -si[SIZE]         The same, with one cursor for all the target's threads\n"
    "  -TSIZE            Start each sequential thread this far after the one before\n"
    "  -p                Give each outstanding request a sequential cursor of its own\n"
    "  -z[SEED]          Seed of the random offsets [0]; -z alone takes the clock\n"
    "  -Z                Write zeros, in place of the bytes 0 to 255 repeated\n"
    "  -ZSIZE[,FILE]     Write pieces of a buffer of random bytes, or of this file\n"
    "  -Zr               Write fresh random bytes each time\n",

    "How much at once\n"
    "  -tN               Threads for each target [1]\n"
    "  -oN               Outstanding I/Os for each thread and target [2]\n"
    "  -FN               A pool of N threads that serve all targets, instead of -t\n"
    "  -ON               Outstanding I/Os for each thread of the pool, instead of -o\n"
    "  -gN, -gNi         Limit each thread and target to N bytes per ms, or to N IOPS\n"
    "  -iN -jMS          Pause for MS milliseconds after each burst of N I/Os, which\n"
    "                    the target's threads divide among themselves\n",

    "For how long\n"
    "  -WSECONDS         Warm up [5]\n"
    "  -dSECONDS         Measure [10]\n"
    "  -CSECONDS         Cool down [0]\n",

    "Caches (letters after -S combine: -Suw)\n"
    "  -Sb               Go through the page cache [the default]\n"
    "  -Su, -S, -Sd      Bypass it (O_DIRECT)\n"
    "  -Sw, -Ss          Complete a write only once it is durable (O_DSYNC)\n"
    "  -Sh, -h           Both -Su and -Sw\n"
    "  -Sr               Bypass only the client's cache, on a network or FUSE mount\n"
    "  -Sm               Copy to and from a mapping of the file\n"
    "  -Nv, -Nn, -Ni     With -Sm, flush each write: -Nv calls msync, -Nn flushes the\n"
    "                    CPU's cache lines, and -Ni does that without a fence\n"
    "  -fr, -fs          Tell the kernel to expect random, or sequential, access\n",

    "What to report\n"
    "  -L                Latency, with percentiles\n"
    "  -D[MS]            IOPS and latency over time, in intervals of MS [1000]\n"
    "  -RFORMAT          " FORMATS "\n"
    "                    [summary for an experiment, else text]\n"
    "  --out [FORMAT:]FILE\n"
    "                    Also write a report to FILE, in FORMAT or in the format that\n"
    "                    its extension names. Repeat it for several\n"
    "  -RSHEET.xsl, --out SHEET.xsl:FILE\n"
    "                    A report from a stylesheet of your own\n"
    "  --label TEXT      Name the result, for reports of many\n"
    "  --report RESULT...\n"
    "                    Report on a stored XML result, from here or from Windows.\n"
    "                    Given several results or a directory, compare them and find\n"
    "                    where the figures changed over time\n"
    "  -Rp[text|xml]     Check and print the profile, and stop. -Rpxml turns a\n"
    "                    command line into a profile\n"
    "  --brief           With -Rpxml, print only what differs from the defaults\n"
    "  -Rs[text|xml]     Describe the machine and any targets, and stop\n"
    "  -v                Log each step\n"
    "  -vs               Also report how the threads waited\n"
    "  -P[N]             Print a dot for each N completions [65536]\n"
    "  --live FORMAT:FILE\n"
    "                    Write figures during the run, as text, jsonl, csv or\n"
    "                    prometheus. A FILE of - means standard error\n"
    "  --every SECONDS   How often --live writes [1]\n"
    "  --quiet           Show no progress line\n"
    "  -ePROCESS, -eTHREAD, -eIMAGE_LOAD, -eDISK_IO, -eMEMORY_PAGE_FAULTS,\n"
    "  -eMEMORY_HARD_FAULTS, -eNETWORK, -eREGISTRY\n"
    "                    Count these events over the whole system, if Linux has them\n",

    "Profiles and experiments\n"
    "  -XPROFILE         Run a profile: an XML file, a shipped name, a stored result,\n"
    "                    a job file of fio, or - for standard input. Targets replace\n"
    "                    its paths *1, *2 and so on. Of the flags with one dash, only\n"
    "                    -d -W -C -z -R -v -vs and -: may accompany it; use --set\n"
    "  --list-profiles   List the shipped profiles\n"
    "  --variant NAME    Apply one of the profile's variants; repeat it for several\n"
    "  --only NAMES, --skip NAMES\n"
    "                    Run only, or leave out, these time spans or targets. The\n"
    "                    list peak,night.log names one time span and another's target\n"
    "  --set KEY=VALUE   Set any element of the profile: FileSize=1G, Verify=true,\n"
    "                    WriteBufferContent.Pattern=unique, or log.Rate=500 for the\n"
    "                    target named log. An empty value removes the element\n"
    "  --vary KEY=A,B,C  Run with each value; KEY1:KEY2=1:8,2:4 moves keys together,\n"
    "                    and Variant=ext4,xfs compares variants\n"
    "  --vary KEY=LOW..HIGH\n"
    "                    Search for the largest value that meets every --require\n"
    "  --repeat N        Run N rounds, and give means with 95% intervals\n"
    "  --precision 2%    Run 3 rounds, then more until the rate is known within 2% or\n"
    "                    each limit is decided; --repeat is then the most [20]\n"
    "  --require LIMIT   Fail unless the run meets a limit, such as 'p99<2ms',\n"
    "                    'iops>5000', or 'iops~5%' for at most 5% worse than the\n"
    "                    baseline. '*.p99<2ms' holds each target to the limit\n"
    "  --baseline RESULT Compare with a stored result\n"
    "  --save-every TIME Refresh the XML --out file this often during a run; 0 never\n"
    "                    does [60]. SIGUSR1 prints the figures so far\n"
    "  --resume          Do the runs that the XML --out file still lacks\n"
    "  --check PROFILE...\n"
    "                    Check these files and all their variants, and run nothing\n"
    "  --diff BEFORE AFTER\n"
    "                    List what differs in effect between two profiles or results\n",

    "Real programs (diskspd-record --out TRACE -- COMMAND records one)\n"
    "  --fit TRACE       Print a profile that issues the same load. It also reads\n"
    "                    strace, blkparse, fio's I/O log and CSV\n"
    "  --disk NAME       With --fit, take this disk of the trace, or all\n"
    "  --set Replay=TRACE\n"
    "                    Issue the trace's own requests, at their times\n"
    "  --set Load=200    Run at 200% of the profile's rates. --vary Load=10..2000\n"
    "                    finds the highest load that meets every --require\n",

    "Power (the profile efficiency scores the work per joule from idle to full load)\n"
    "  --power-meter COMMAND\n"
    "                    Run COMMAND, and read watts from the start of each line that\n"
    "                    it prints [ACPI's meter, or else RAPL]\n",

    "Power cuts (the profile power-cut sets up the writes)\n"
    "  --journal FILE    With Verify, record each write that the storage calls\n"
    "                    durable. FILE belongs on other storage\n"
    "  --check-journal FILE TARGET...\n"
    "                    After the cut, find out whether all of them are there\n",

    "CPUs and submission\n"
    "  -aLIST            Pin threads to these CPUs in turn: -a0,2,8-11; gN starts a\n"
    "                    group of 64\n"
    "  -ac               Give each core one thread before any gets two\n"
    "  -as               Spread the threads over the groups of 64 CPUs\n"
    "  -ap, -ae          Use performance cores first [the default], or efficiency\n"
    "                    cores first\n"
    "  -aP, -aE          The same, but fill that kind of core before using the other\n"
    "  -aup              Ignore the kinds of core\n"
    "  -n                Do not pin threads\n"
    "  -u[N], -ub[N]     Submit through io_uring in batches of N% of the queue [25]\n"
    "  -x                Submit each I/O alone, as its predecessor completes\n"
    "  -ocN              Collect at most N completions at once, 1 to 16\n"
    "  -I1, -I2, -I3     I/O priority: idle, low, unchanged [3]\n"
    "  -l                Put the buffers in huge pages\n",

    "Working with other processes, through named events\n"
    "  -yrNAME           Wait for the event before starting\n"
    "  -ysNAME           Set it when measuring starts\n"
    "  -yfNAME           Set it when measuring ends\n"
    "  -ypNAME           Stop when it is set\n"
    "  -yeNAME           Set it, and exit\n",

    "Accepted for Windows scripts, with no effect here\n"
    "  -ft, -bsn, -bsp, -Sy, -SY, -ep, -eq, -es, -ec, -:N\n",

    "About the program\n"
    "  -?, --help        Print this text, as -h does when it stands alone\n"
    "  --version         Print the version\n"
    "  --licences        Print the licences of what this program's file contains\n",

    "diskspd-fio takes fio's command line, and diskspd-mpi runs on many hosts.\n"
    "`man diskspd` says where the manual is.\n",

    "Exit status: 0 done, 1 failed or refused, 3 bad input, 4 a requirement failed\n"
    "or --diff found a difference, 5 a requirement is inconclusive, 128 + N stopped\n"
    "by signal N.\n",
};
/* clang-format on */

void help_print_usage(FILE *out)
{
    fprintf(out, "%s\ndiskspd --help lists every flag, and --list-profiles the shipped profiles.\n",
            usage);
}

static void print_formats(FILE *out)
{
    int column = DESCRIPTION_COLUMN;

    for (const char *const *name = report_format_names; *name; name++) {
        const char *after = !name[1] ? "" : name[2] ? "," : " or";

        if (column + 1 + (int)(strlen(*name) + strlen(after)) > LINE_COLUMNS)
            column = fprintf(out, "\n%*s", DESCRIPTION_COLUMN, "") - 1;
        column += fprintf(out, "%s%s%s", column > DESCRIPTION_COLUMN ? " " : "", *name, after);
    }
}

void help_print(FILE *out)
{
    fputs(usage, out);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const char *rest = sections[i];
        const char *formats = strstr(rest, FORMATS);

        fputs(i ? "\n" : "", out);
        if (formats) {
            fwrite(rest, 1, (size_t)(formats - rest), out);
            print_formats(out);
            rest = formats + strlen(FORMATS);
        }
        fputs(rest, out);
    }
}

void help_print_version(FILE *out)
{
    fprintf(out, "diskspd %s (%s), an independent implementation for Linux\n", DISKSPD_VERSION,
            DISKSPD_VERSION_DATE);
}
