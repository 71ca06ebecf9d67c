/* What people naturally write, in other tools' words and units. */
#include "unit/profile/loading.h"

static const struct {
    const char *written;
    uint32_t bytes_per_ms;
} rates[] = {
    { "50MB/s", 50000 },  /* 50,000,000 / 1,000 */
    { "50MiB/s", 52429 }, /* 52,428,800 / 1,000 */
    { "1.5 GB/s", 1500000 }, { "500kB/s", 500 }, { "2048", 2048 },
};

TEST_EACH(a_throughput_takes_bytes_per_second, rates)
{
    const char *element = test_format("<Throughput>%s</Throughput>", rates[_i].written);
    const struct target_spec *targets[] = {
        accepted(load_xml(small_profile("", element), ""))->spans->targets,
        target_of(test_format("'-g%s' t.dat", rates[_i].written)),
    };

    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        ck_assert_uint_eq(targets[i]->pace.throughput, rates[_i].bytes_per_ms);
        ck_assert(!targets[i]->pace.throughput_in_iops);
    }
}

TEST(a_rate_takes_thousands)
{
    ck_assert_uint_eq(target_of("--set Rate=5k t.dat")->pace.rate_count, 5000);
    ck_assert_uint_eq(target_of("--set Rate=1.5M t.dat")->pace.rate_count, 1500000);
    ck_assert_uint_eq(target_of("--set Users=2K t.dat")->pace.users, 2000);
    ck_assert_uint_eq(
        accepted(load_line("--vary Rate=1k..9k t.dat"))->spans->experiment->varies->to, 9000);
}

static const struct {
    const char *element, *arguments, *advice, *never;
} mistakes[] = {
    { "<Throughput unit='MBPS'>50</Throughput>", "", "<Throughput>50MB/s</Throughput>",
      "did you mean" },
    { "<Throughput unit='BPS'>50</Throughput>", "", "bytes per millisecond", "did you mean" },
    { "<Throughput unit='IOPS'>50MB/s</Throughput>", "", "while its unit is IOPS", "did you mean" },
    { "<Throughput unit='IOPS'>5</Throughput>", "--vary Throughput=1MB/s,2MB/s",
      "while its unit is IOPS", "did you mean" },
    { "<Throughput>50Mb/s</Throughput>", "", "such as 50MB/s", "did you mean" },
    { "<Throughput>0.1kB/s</Throughput>", "", "cannot be", "did you mean" },
    { "<ReadRatio>70</ReadRatio>", "", "70% reads is a WriteRatio of 30", "did you mean" },
    { "", "--set ReadRatio=70", "70% reads is a WriteRatio of 30", "did you mean" },
    { "<QueueDepth>8</QueueDepth>", "", "did you mean RequestCount?", "schema" },
    { "<iodepth>8</iodepth>", "", "did you mean RequestCount?", "schema" },
    { "<Threads>8</Threads>", "", "did you mean ThreadsPerFile?", "schema" },
    { "<bs>8K</bs>", "", "did you mean BlockSize?", "schema" },
    { "<EnableOSCache>true</EnableOSCache>", "", "unless DisableOSCache is true", "did you mean" },
    { "<CopyOnWrite>true</CopyOnWrite>", "", "unknown element", "did you mean NoCopyOnWrite" },
    { "<MinFileSize>1G</MinFileSize>", "", "unknown element", "did you mean MaxFileSize" },
    { "", "-d0,5", "a number holds no comma", "did you mean" },
    { "", "--set Rate=1,000", "a number holds no comma", "did you mean" },
    { "", "--set Rate=1.0005k", "cannot be", "did you mean" },
    { "", "--set Rate=5m", "cannot be", "did you mean" },
};

TEST_EACH(advice_never_changes_the_meaning, mistakes)
{
    const char *errors =
        refusal(load_xml(small_profile("", mistakes[_i].element), mistakes[_i].arguments));

    assert_contains(errors, mistakes[_i].advice);
    assert_lacks(errors, mistakes[_i].never);
}

static const struct {
    const char *elements;
    bool warns;
} alignments[] = {
    { "<BlockSize>16K</BlockSize><Random>8K</Random>", true },
    { "<BlockSize>1M</BlockSize><StrideSize>4K</StrideSize>", true },
    { "<BlockSize>16K</BlockSize><Random>16K</Random>", false },
    { "<BlockSize>16K</BlockSize><Random>0</Random>", false },
    { "<BlockSize>512K</BlockSize><Random>4K</Random>", false },
    { "<BlockSizes><Size>4K</Size><Size>64K</Size></BlockSizes><Random>4K</Random>", false },
};

TEST_EACH(a_block_size_raised_without_its_alignment_warns, alignments)
{
    const char *warnings = load_xml(small_profile("", alignments[_i].elements), "").warnings;

    ck_assert_int_eq(strstr(warnings, "p.xml:4: ") && strstr(warnings, "[W8]"),
                     alignments[_i].warns);
}
