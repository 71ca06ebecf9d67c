#include <sys/stat.h>

#include "support/xpath.h"
#include "unit/profile/loading.h"

#define S "/Profile/TimeSpans/TimeSpan/"
#define T S "Targets/Target/"
#define SOURCE T "WriteBufferContent/RandomDataSource/"

/* "" is an element that is not printed. */
static const struct {
    const char *flags, *path, *value;
} settings[] = {
    { "-:1", "/Profile/ExperimentFlags", "1" },
    { "-:", "/Profile/ExperimentFlags", "" },
    { "-a -ag", "count(" S "Affinity)", "0" },
    { "-b4K", T "BlockSize", "4096" },
    { "-b8k", T "BlockSize", "8192" },
    { "-b8KB", T "BlockSize", "8192" },
    { "-b8KiB", T "BlockSize", "8192" },
    { "-b2b", T "BlockSize", "131072" },
    { "-b1K -b2b", T "BlockSize", "2048" },
    { "-b4294967294", T "BlockSize", "4294967294" },
    { "-B1M", T "BaseFileOffset", "1048576" },
    { "-B10K:20K", T "MaxFileSize", "30720" },
    { "-c300b -b8K", T "FileSize", "2457600" },
    { "-c1.5G", T "FileSize", "1610612736" },
    { "-c20T", T "FileSize", "21990232555520" },
    { "-c0", T "FileSize", "0" },
    { "-c1 -c2", T "FileSize", "2" },
    { "-c18446744073709551615", T "FileSize", "18446744073709551615" },
    { "-C3", S "Cooldown", "3" },
    { "-d0.25", S "Duration", "0.25" },
    { "-d.5", S "Duration", "0.5" },
    { "-d+7", S "Duration", "7" },
    { "-d2147483647", S "Duration", "2147483647" },
    { "-d", S "Duration", "0" },
    { "-W", S "Warmup", "0" },
    { "-C", S "Cooldown", "0" },
    { "-W10s", S "Warmup", "10" },
    { "-D", S "CalculateIopsStdDev", "true" },
    { "-D", S "IoBucketDuration", "1000" },
    { "-D250", S "IoBucketDuration", "250" },
    { "-D-5", S "IoBucketDuration", "1000" },
    { "-D250 -D0", S "IoBucketDuration", "250" },
    { "-ePROCESS", "/Profile/ETW/Process", "true" },
    { "-eTHREAD", "/Profile/ETW/Thread", "true" },
    { "-eIMAGE_LOAD", "/Profile/ETW/ImageLoad", "true" },
    { "-eDISK_IO -eNETWORK", "/Profile/ETW/DiskIO", "true" },
    { "-eMEMORY_PAGE_FAULTS", "/Profile/ETW/MemoryPageFaults", "true" },
    { "-eMEMORY_HARD_FAULTS", "/Profile/ETW/MemoryHardFaults", "true" },
    { "-eNETWORK", "/Profile/ETW/Network", "true" },
    { "-eREGISTRY", "/Profile/ETW/Registry", "true" },
    { "-ep", "/Profile/ETW/UsePagedMemory", "true" },
    { "-eq -es", "/Profile/ETW/UsePerfTimer", "true" },
    { "-es", "/Profile/ETW/UseSystemTimer", "true" },
    { "-ec", "/Profile/ETW/UseCyclesCounter", "true" },
    { "-ec", "count(/Profile/ETW/*)", "12" },
    { "-f1G", T "MaxFileSize", "1073741824" },
    { "-frst", T "RandomAccess", "true" },
    { "-fs -fr", T "SequentialScan", "true" },
    { "-ftr", T "TemporaryFile", "true" },
    { "-F4", S "ThreadCount", "4" },
    { "-g2048", T "Throughput", "2048" },
    { "-b512 -g1i", T "Throughput[@unit='IOPS']", "1" },
    { "-g5i -g7", T "Throughput[not(@unit)]", "7" },
    { "-h", T "DisableOSCache", "true" },
    { "-h", T "WriteThrough", "true" },
    { "-i20 -j100", T "BurstSize", "20" },
    { "-i20 -j0.5", T "ThinkTime", "0.5" },
    { "-I1", T "IOPriority", "1" },
    { "-l", T "UseLargePages", "true" },
    { "-L", S "MeasureLatency", "true" },
    { "-n -ag", S "DisableAffinity", "true" },
    { "-Sm -Nv", T "FlushType", "ViewOfFile" },
    { "-Sm -NN", T "FlushType", "NonVolatileMemory" },
    { "-Sm -Ni", T "FlushType", "NonVolatileMemoryNoDrain" },
    { "-o32", T "RequestCount", "32" },
    { "'-o 8'", T "RequestCount", "8" },
    { "-F2 -O4", S "RequestCount", "4" },
    { "-F2 -O4", T "RequestCount", "2" },
    { "-p", T "ParallelAsyncIO", "true" },
    { "-P", "/Profile/Progress", "65536" },
    { "-P-1", "/Profile/Progress", "65536" },
    { "-P10", "/Profile/Progress", "10" },
    { "-r -b4K", T "Random", "4096" },
    { "-r512", T "Random", "512" },
    { "-r", T "StrideSize", "" },
    { "-r", T "InterlockedSequential", "" },
    { "-rs25", T "Random", "65536" },
    { "-rs25 -r4K", T "RandomRatio", "25" },
    { "-r4K -rs25", T "Random", "4096" },
    { "-rs100", T "RandomRatio", "" },
    { "-r4K -rs100", T "Random", "4096" },
    { "-rs100 -r4K", T "Random", "4096" },
    { "-rs100 -rs30", T "RandomRatio", "30" },
    { "-Rxml", "/Profile/ResultFormat", "xml" },
    { "-Rpxml", "/Profile/ResultFormat", "xml" },
    { "-Rxml -Rp", "/Profile/ResultFormat", "xml" },
    { "-Rsummary", "/Profile/ResultFormat", "summary" },
    { "-s -b4K", T "StrideSize", "4096" },
    { "-s2b -b4K", T "StrideSize", "8192" },
    { "-s0 -s4K", T "StrideSize", "4096" },
    { "-si", T "InterlockedSequential", "true" },
    { "-si8K", T "StrideSize", "8192" },
    { "-Sb", T "DisableOSCache", "" },
    { "-S", T "DisableOSCache", "true" },
    { "-Sd", T "DisableOSCache", "true" },
    { "-Su", T "WriteThrough", "" },
    { "-Ss", T "WriteThrough", "true" },
    { "-Sw -Su", T "WriteThrough", "true" },
    { "-Sh", T "WriteThrough", "true" },
    { "-Swr", T "DisableLocalCache", "true" },
    { "-Smw", T "MemoryMappedIo", "true" },
    { "-t3", T "ThreadsPerFile", "3" },
    { "-t3 -T13k", T "ThreadStride", "13312" },
    { "-v", "/Profile/Verbose", "true" },
    { "-vs", "/Profile/VerboseStats", "true" },
    { "-vs", "/Profile/Verbose", "false" },
    { "-w30", T "WriteRatio", "30" },
    { "-x", S "CompletionRoutines", "true" },
    { "-z4294967295", S "RandSeed", "4294967295" },
    { "-Z", T "WriteBufferContent/Pattern", "zero" },
    { "-Z1M", SOURCE "SizeInBytes", "1048576" },
    { "-Z1M -Z", T "WriteBufferContent/Pattern", "random" },
    { "-Z -Z1M", T "WriteBufferContent/Pattern", "random" },
    { "-Z1M,a,b.bin", SOURCE "FilePath", "a,b.bin" },
    { "-Z1M,a -Z2M", SOURCE "FilePath", "" },
    { "-Zr", S "RandomWriteData", "true" },
    { "-Zr", T "WriteBufferContent/Pattern", "sequential" },
    { "-u", S "IoRing/IoRingBatchSize", "25" },
    { "-u50", S "IoRing/UseRegBuffer", "false" },
    { "-ub100", S "IoRing/UseRegBuffer", "true" },
    { "-oc4", S "CompletionDepth", "4" },
    { "-bsn", S "BufferSeparation", "SystemDefault" },
    { "-bsp", S "BufferSeparation", "PDECacheLine" },
    { "-Suy", T "BypassIO", "Partial" },
    { "-SY -Su", T "BypassIO", "Full" },
    { "-acsE", S "AffinityTraversal[@Group='Span'][@Efficiency='FillEFirst']", "CoreAware" },
    { "-aup", S "AffinityTraversal[@Group='Fill'][@Efficiency='Unordered']", "Cpu" },
    { "-ae", S "AffinityTraversal/@Efficiency", "EFirst" },
    { "-aP", S "AffinityTraversal/@Efficiency", "FillPFirst" },
    { "/b4K /Sh", T "BlockSize", "4096" },
};

TEST_EACH(flag_sets_its_element, settings)
{
    const struct profile *profile = accepted(load_line("%s t.dat", settings[_i].flags));

    ck_assert_str_eq(xpath_text(profile->text, "%s", settings[_i].path), settings[_i].value);
    ck_assert_int_eq(xpath_count(profile->text, "//Target"), 1);
}

static const char *const needing_value[] = { "b", "B", "c", "e", "f", "F",  "g",  "i",
                                             "I", "j", "N", "o", "O", "R",  "rd", "rs",
                                             "t", "T", "w", "X", "y", "ys", "oc" };

TEST_EACH(bare_flag_is_refused, needing_value)
{
    assert_contains(refusal(load_line("-%s -L t.dat", needing_value[_i])),
                    test_format("-%s: ", needing_value[_i]));
}

/* The last flag is the one to blame. */
static const char *const malformed[] = {
    "-A1234",
    "-Lx",
    "-epx",
    "-vx",
    "-Nx",
    "-eDISK",
    "-yqname",
    "-Rpdf",
    "-Rphtml",
    "-RXML",
    "-",
    "-b0",
    "-b4294967295",
    "-b-4K",
    "-b+4K",
    "-b4KK",
    "-b4X",
    "-b1.1K",
    "-c4.000",
    "-c18446744073709551616",
    "-c16777216T",
    "-B1:",
    "-B18446744073709551615:1",
    "-d-1",
    "-dx",
    "-d2147483648",
    "-o0",
    "-o-1",
    "-t0",
    "-F0",
    "-O0",
    "-T0",
    "-r0",
    "-i0",
    "-j0",
    "-I0",
    "-I4",
    "-w101",
    "-g0",
    "-g1K",
    "-gi",
    "-g5ix",
    "-z1x",
    "-z-1",
    "-z4294967296",
    "-fx",
    "-fr1",
    "-rs0",
    "-rs101",
    "-Z0",
    "-Z1M,",
    "-Sx",
    "-u0",
    "-u101",
    "-oc17",
    "-bsx",
    "-a1,",
    "-a,1",
    "-a1,,2",
    "-ag,1",
    "-ag65536,0",
    "-ag1,256",
    "-a3-1",
    "-ag1,60-64",
    "-a1x",
    "-ax",
    "-ape",
    "-aupc",
    "-r -rdfoo1/2",
    "-r -rdpct",
    "-r -rdpct90",
    "-r -rdpct90/0",
    "-r -rdpct101/5",
    "-r -rdpct90/101",
    "-r -rdpct90/10:",
    "-r -rdpct90/10x",
    "-r -rdabs90/0",
    "-B1 -B2",
    "-r -r",
    "-s -s",
    "-s4K -si",
    "-rs10 -rs20",
    "-f1G -f2G",
    "-f1G -B1:1M",
    "-B1:1M -f1G",
    "-r -s",
    "-rs10 -si",
    "-Sb -Su",
    "-Su -Su",
    "-S -h",
    "-Sw -Sh",
    "-Sww",
    "-Sm -Sm",
    "-Sru",
    "-Suy -SY",
    "-ap -ae",
};

TEST_EACH(malformed_flag_is_named, malformed)
{
    const char *last = strrchr(malformed[_i], ' ');

    assert_contains(refusal(load_line("%s -- t.dat", malformed[_i])),
                    test_format("%s: ", last ? last + 1 : malformed[_i]));
}

TEST(sequential_and_random_clash_in_either_order)
{
    assert_contains(refusal(load_line("-s -r t.dat")), "cannot be combined");
}

/* Each entry is group/processor, or group:mask. */
static const struct {
    const char *flags, *cpus;
} affinities[] = {
    { "-a1,0", "0/1 0/0 " },
    { "-ag0,1,0", "0/1 0/0 " },
    { "-ag1,2,g2,3 -a4,4", "1/2 2/3 0/4 0/4 " },
    { "-a70", "1/6 " },
    { "-a9999", "156/15 " },
    { "-a0-3,8", "0:10f " },
    { "-a8,0-3", "0:100 0:f " },
    { "-a62-65", "0:c000000000000000 1:3 " },
    { "-a0-63", "0:ffffffffffffffff " },
    { "-ag0", "0:0 " },
    { "-ag1,g0,2", "1:0 0:4 " },
};

TEST_EACH(affinity_keeps_its_order, affinities)
{
    const struct span_spec *span = accepted(load_line("%s t.dat", affinities[_i].flags))->spans;
    char *seen = NULL;

    for (const struct affinity_spec *cpus = span->affinity;
         cpus < span->affinity + span->affinity_count; cpus++)
        text_append(&seen, cpus->by_mask ? "%u:%llx " : "%u/%llu ", cpus->group,
                    (unsigned long long)(cpus->by_mask ? cpus->mask : cpus->processor));
    ck_assert_pstr_eq(test_keep(seen), affinities[_i].cpus);
}

static const struct {
    const char *flags, *ranges;
} distributions[] = {
    { "-rdpct60/15:0/25", "60/15 0/25 40/60 " },
    { "-rdpct100/30:0/70", "100/30 0/70 " },
    { "-rdabs70/1M:0/2M", "70/1048576 0/2097152 30/0 " },
    { "-rdabs60/1M:40/1M", "60/1048576 40/1048576 " },
    { "-rdpct90/10 -rdabs25/2b", "25/131072 75/0 " },
    { "-rdpct90/10 -rdpct0/50", "0/50 100/50 " },
};

TEST_EACH(distribution_is_completed, distributions)
{
    const struct target_spec *target =
        target_of(test_format("-r %s t.dat", distributions[_i].flags));
    char *seen = NULL;

    for (size_t i = 0; i < target->block.range_count; i++)
        text_append(&seen, "%u/%llu ", target->block.ranges[i].io_percent,
                    (unsigned long long)target->block.ranges[i].extent);
    ck_assert_pstr_eq(test_keep(seen), distributions[_i].ranges);
}

TEST(bare_seed_is_the_time_since_boot)
{
    uint32_t before = (uint32_t)(clock_read_ns(CLOCK_BOOTTIME) / NS_PER_MS);
    uint32_t seed = accepted(load_line("-z t.dat"))->spans[0].seed;

    ck_assert_uint_le(seed - before,
                      (uint32_t)(clock_read_ns(CLOCK_BOOTTIME) / NS_PER_MS) - before);
}

static const char *const slash_targets[] = { "/dev/sdb", "/data.bin", "/tmp", "/d30x",
                                             "/b4K/x",   "/Lx",       "/wal" };

TEST_EACH(slash_starts_a_path_unless_it_is_a_clean_flag, slash_targets)
{
    ck_assert_str_eq(target_of(slash_targets[_i])->place.path, slash_targets[_i]);
}

TEST(slash_after_a_target_is_a_target)
{
    ck_assert_uint_eq(accepted(load_line("t.dat /b4K"))->spans[0].target_count, 2);
}

TEST(every_target_gets_the_flags_and_a_fault_is_told_once)
{
    const struct span_spec *span = accepted(load_line("a -b4K b"))->spans;
    const char *errors = refusal(load_line("-g1 -x a b c"));

    ck_assert_uint_eq(span->targets[0].block.block_bytes, 4096);
    ck_assert_uint_eq(span->targets[1].block.block_bytes, 4096);
    ck_assert_str_eq(span->targets[1].name, "target2");
    ck_assert_str_eq(strchr(errors, '\n'), "\n");
}
