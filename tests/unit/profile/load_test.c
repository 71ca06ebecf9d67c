#include <stdio.h>
#include <stdlib.h>

#include "profile/compare.h"
#include "support/xpath.h"
#include "unit/profile/loading.h"

static const char two_spans[] =
    "<Profile><TimeSpans>"
    "<TimeSpan Name='fill'><Duration>3</Duration><Targets>"
    "<Target Name='data'><Path>*1</Path><WriteRatio>100</WriteRatio></Target></Targets></TimeSpan>"
    "<TimeSpan Name='peak'><Targets><Target Name='data'><Path>*01</Path></Target>"
    "<Target Name='log'><Path>*2</Path><Rate>5</Rate></Target><Target><Path>c</Path></Target>"
    "</Targets></TimeSpan></TimeSpans></Profile>";

TEST(defaults_are_printed_in_diskspd_order)
{
    ck_assert_str_eq(accepted(load_line("t.dat"))->text,
                     "<Profile>\n"
                     "  <Progress>0</Progress>\n"
                     "  <ResultFormat>text</ResultFormat>\n"
                     "  <Verbose>false</Verbose>\n"
                     "  <TimeSpans>\n"
                     "    <TimeSpan>\n"
                     "      <CompletionRoutines>false</CompletionRoutines>\n"
                     "      <MeasureLatency>false</MeasureLatency>\n"
                     "      <CalculateIopsStdDev>false</CalculateIopsStdDev>\n"
                     "      <DisableAffinity>false</DisableAffinity>\n"
                     "      <Duration>10</Duration>\n"
                     "      <Warmup>5</Warmup>\n"
                     "      <Cooldown>0</Cooldown>\n"
                     "      <ThreadCount>0</ThreadCount>\n"
                     "      <RequestCount>0</RequestCount>\n"
                     "      <IoBucketDuration>1000</IoBucketDuration>\n"
                     "      <RandSeed>0</RandSeed>\n"
                     "      <Targets>\n"
                     "        <Target>\n"
                     "          <Path>t.dat</Path>\n"
                     "          <BlockSize>65536</BlockSize>\n"
                     "          <BaseFileOffset>0</BaseFileOffset>\n"
                     "          <SequentialScan>false</SequentialScan>\n"
                     "          <RandomAccess>false</RandomAccess>\n"
                     "          <TemporaryFile>false</TemporaryFile>\n"
                     "          <UseLargePages>false</UseLargePages>\n"
                     "          <WriteBufferContent>\n"
                     "            <Pattern>sequential</Pattern>\n"
                     "          </WriteBufferContent>\n"
                     "          <ParallelAsyncIO>false</ParallelAsyncIO>\n"
                     "          <StrideSize>65536</StrideSize>\n"
                     "          <InterlockedSequential>false</InterlockedSequential>\n"
                     "          <ThreadStride>0</ThreadStride>\n"
                     "          <MaxFileSize>0</MaxFileSize>\n"
                     "          <RequestCount>2</RequestCount>\n"
                     "          <WriteRatio>0</WriteRatio>\n"
                     "          <Throughput>0</Throughput>\n"
                     "          <ThreadsPerFile>1</ThreadsPerFile>\n"
                     "          <IOPriority>3</IOPriority>\n"
                     "          <Weight>1</Weight>\n"
                     "        </Target>\n"
                     "      </Targets>\n"
                     "    </TimeSpan>\n"
                     "  </TimeSpans>\n"
                     "</Profile>\n");
}

TEST(values_reach_the_spec_in_its_units)
{
    const struct profile *profile = accepted(load_xml(
        small_profile(
            "<Warmup>0.5</Warmup><SteadyState>2</SteadyState><Backend>libaio</"
            "Backend><SubmitBatch>8</SubmitBatch>"
            "<AffinityTraversal Group='Span' Efficiency='FillEFirst'>CoreAware</AffinityTraversal>",
            "<Rate Per='30' "
            "Arrival='burst'>4000</Rate><Prepare>sparse</Prepare><RandomRatio>20</RandomRatio>"
            "<BlockSizes><Size "
            "Weight='3'>8K</Size><Size>512</Size></BlockSizes><Distribution><Zipf>1.25</Zipf></"
            "Distribution>"),
        "--set PrecreateFiles=UseMaxSize --set ETW.DiskIO=false"));
    const struct span_spec *span = profile->spans;
    const struct target_spec *target = span->targets;

    ck_assert(profile->precreate == PRECREATE_MAX_SIZE && profile->etw.on && !profile->etw.disk_io);
    ck_assert_ptr_null(profile->result_format);
    ck_assert_str_eq(profile->source_path, "p.xml");
    ck_assert_uint_eq(span->warmup_ns, 500000000);
    ck_assert_uint_eq(span->steady_round_ns, 2000000000);
    ck_assert_uint_eq(span->io_timeout_ns, 120000000000);
    ck_assert(span->backend == BACKEND_LIBAIO && span->submit_batch == 8);
    ck_assert(span->affinity_core_aware && span->affinity_span_groups &&
              span->efficiency_order == ORDER_FILL_E_FIRST);
    ck_assert(target->pace.rate_count == 4000 && target->pace.arrival == ARRIVAL_BURST);
    ck_assert_uint_eq(target->pace.rate_period_ns, 30000000000);
    ck_assert(target->place.prepare == PREPARE_SPARSE && target->block.random_percent == 20);
    ck_assert(target->block.block_bytes == 8192 && target->block.align_bytes == 512 &&
              target->block.size_count == 2);
    ck_assert(target->block.sizes[0].weight == 3 && target->block.sizes[1].weight == 1);
    ck_assert(target->block.distribution == DISTRIBUTION_ZIPF &&
              target->block.zipf_exponent == 1.25);
}

TEST(submission_settings_are_resolved)
{
    const struct span_spec *ring = accepted(load_line("-u40 t.dat"))->spans;
    const struct span_spec *counted =
        accepted(load_line("-u40 --set IoRing.IoRingBatchSize.Percent=false t.dat"))->spans;

    ck_assert(ring->backend == BACKEND_IO_URING && ring->batch_percent == 40 &&
              !ring->submit_batch);
    ck_assert(counted->submit_batch == 40 && !counted->batch_percent);
    ck_assert_uint_eq(accepted(load_line("-x t.dat"))->spans->submit_batch, 1);
    ck_assert_uint_eq(target_of("-j0.25 --set Users=3 t.dat")->pace.think_ns, 250000);
    ck_assert_int_eq(target_of("-Sm -Ni t.dat")->access.flush_type, FLUSH_NVM_NO_DRAIN);
}

TEST(passes_change_the_default_times)
{
    const struct profile *open = accepted(load_line("--set Passes=2 t.dat"));

    ck_assert(open->spans->duration_ns == TIME_NEVER && open->spans->warmup_ns == 0);
    assert_lacks(open->text, "<Duration>");
    ck_assert_uint_eq(accepted(load_line("--set Passes=2 -d7 t.dat"))->spans->duration_ns,
                      7 * NS_PER_S);
}

static const struct {
    const char *in_span, *in_target, *flags;
} equivalents[] = {
    { "", "<DisableAllCache>true</DisableAllCache><DisableOSCache>false</DisableOSCache>", "-Sh" },
    { "", "<DisableAllCache>1</DisableAllCache><DisableLocalCache>1</DisableLocalCache>", "-Srw" },
    { "", "<DisableOSCache>1</DisableOSCache><DisableAllCache>false</DisableAllCache>", "-Su" },
    { "", "<WriteBufferContent><Pattern>random</Pattern></WriteBufferContent>", "" },
    { "",
      "<WriteBufferContent><Pattern>random</Pattern><RandomDataSource><SizeInBytes>0</"
      "SizeInBytes></RandomDataSource></WriteBufferContent>",
      "" },
    { "",
      "<WriteBufferContent><RandomDataSource><SizeInBytes>1</SizeInBytes></"
      "RandomDataSource><Pattern>zero</Pattern></WriteBufferContent>",
      "-Z" },
    { "", "<Random>0</Random><BlockSize>4096</BlockSize>", "-r -b4K" },
    { "", "<RandomRatio>10</RandomRatio>", "-rs10" },
    { "", "<StrideSize>0</StrideSize><IOPriority>0</IOPriority>", "" },
    { "", "<Throughput unit='IOPS'>0</Throughput>", "" },
    { "", "<Throughput unit='BPMS'>9</Throughput>", "-g9" },
    { "<GroupAffinity>true</GroupAffinity>", "", "" },
    { "<Affinity><AffinityAssignment>3</AffinityAssignment><AffinityAssignment>300</"
      "AffinityAssignment></Affinity>",
      "", "-a3,300" },
    { "<Affinity><AffinityGroupAssignment/><AffinityGroupAssignment Group='1'/></Affinity>", "",
      "-a0,g1,0" },
    { "<DisableAffinity>true</DisableAffinity><AffinityTraversal "
      "Group='Fill'>Cpu</AffinityTraversal>",
      "", "-n" },
};

TEST_EACH(xml_normalises_to_the_same_as_flags, equivalents)
{
    const char *xml = small_profile(equivalents[_i].in_span, equivalents[_i].in_target);

    ck_assert_str_eq(accepted(load_xml(xml, ""))->text,
                     accepted(load_line("%s t.dat", equivalents[_i].flags))->text);
}

static const struct {
    const char *in_span, *in_target, *message;
} faults[] = {
    { "", "<BlokSize>4K</BlokSize>",
      "p.xml:4: unknown element <BlokSize> in <Target>; did you mean BlockSize?" },
    { "<duration>1</duration>", "",
      "p.xml:2: unknown element <duration> in <TimeSpan>; did you mean Duration?" },
    { "", "<Duration>1</Duration>", "<Duration> belongs inside <TimeSpan>" },
    { "", "<Name>a</Name>", "Name is an attribute of <Target>" },
    { "", "<Rate Arival='even'>1</Rate>",
      "unknown attribute Arival of <Rate>; did you mean Arrival?" },
    { "", "<Path>b</Path>",
      "p.xml:4: <Path> may appear only once in <Target>, and is also on line 3" },
    { "", "<WriteRatio>101</WriteRatio>",
      "p.xml:4: WriteRatio cannot be \"101\": it must be a whole number from 0 to 100" },
    { "", "<BlockSize>0</BlockSize>", "BlockSize cannot be \"0\"" },
    { "", "<BlockSize>4G</BlockSize>", "from 1 to 4294967295" },
    { "", "<BlockSize>512B</BlockSize>", "BlockSize cannot be" },
    { "", "<FileSize>16777216T</FileSize>", "below 2^64" },
    { "", "<FileSize>1,5G</FileSize>", "FileSize cannot be" },
    { "", "<RequestCount>-1</RequestCount>", "RequestCount cannot be" },
    { "", "<RequestCount>1.5</RequestCount>", "RequestCount cannot be" },
    { "", "<RandomRatio>100</RandomRatio>", "from 1 to 99" },
    { "", "<IOPriority>4</IOPriority>", "from 0 to 3" },
    { "", "<Verify>yes</Verify>", "true or false" },
    { "", "<Prepare>Sparse</Prepare>",
      "written, allocated, sparse, empty or none; did you mean sparse?" },
    { "", "<Distribution><Zipf>0</Zipf></Distribution>", "above 0" },
    { "", "<Rate Per='0'>1</Rate>", "Per cannot be" },
    { "<Duration>4294967296</Duration>", "", "seconds" },
    { "stray", "", "cannot hold the text \"stray\"" },
    { "", "<WriteBufferContent><CompressPercent>1</CompressPercent></WriteBufferContent>",
      "missing its <Pattern>" },
    { "", "<Distribution><Percent><Range>5</Range></Percent></Distribution>",
      "missing its attribute IO" },
    { "", "<Distribution><Zipf>1</Zipf><Percent><Range IO='1'>5</Range></Percent></Distribution>",
      "one kind" },
    { "<Affinity><AffinityAssignment>1</AffinityAssignment><AffinityGroupAssignment/></Affinity>",
      "", "one kind" },
    { "", "<BlockSize>4K</Blocksize>", "p.xml:4: the XML is not well formed" },
};

TEST_EACH(fault_names_place_value_and_remedy, faults)
{
    assert_contains(refusal(load_xml(small_profile(faults[_i].in_span, faults[_i].in_target), "")),
                    faults[_i].message);
}

static const struct {
    const char *xml, *message;
} misfits[] = {
    { "<Profile/>", "missing its <TimeSpans>" },
    { "<Profile><TimeSpans/></Profile>", "missing its <TimeSpan>" },
    { "<Profile><TimeSpans><TimeSpan><Targets>\n<Target/></Targets></TimeSpan></TimeSpans></"
      "Profile>",
      "p.xml:2: <Target> is missing its <Path>" },
    { "<Profile xmlns='urn:x'/>", "namespace" },
    { "<html/>", "must be <Profile>" },
    { "<Results><System/></Results>", "holds no <Profile>" },
};

TEST_EACH(document_that_is_no_profile_is_refused, misfits)
{
    assert_contains(refusal(load_xml(misfits[_i].xml, "")), misfits[_i].message);
}

TEST(lines_count_past_65535)
{
    char *blank = test_keep(memory_zeroed(70001, 1));

    memset(blank, '\n', 70000);
    assert_contains(refusal(load_xml(small_profile(blank, "<Bad/>"), "")), "p.xml:70004: ");
}

TEST(edit_replaces_a_bad_or_missing_value)
{
    struct loaded loaded =
        load_xml("<Profile><TimeSpans><TimeSpan><Duration>__D__</Duration><Warmup/>"
                 "<Targets><Target/></Targets></TimeSpan></TimeSpans></Profile>",
                 "-d2 -W1 --set Path=a");

    ck_assert_uint_eq(accepted(loaded)->spans->duration_ns, 2 * NS_PER_S);
    ck_assert_str_eq(loaded.warnings, "");
}

TEST(templates_take_the_arguments_and_flags_reach_every_span)
{
    const struct profile *profile = accepted(load_xml(two_spans, "-d1 -W2 -C3 -z4 -v a b"));

    for (const struct span_spec *span = profile->spans; span < profile->spans + 2; span++) {
        ck_assert(span->duration_ns == NS_PER_S && span->warmup_ns == 2 * NS_PER_S);
        ck_assert(span->cooldown_ns == 3 * NS_PER_S && span->seed == 4);
        ck_assert_str_eq(span->targets[0].place.path, "a");
    }
    ck_assert_str_eq(profile->spans[1].targets[1].place.path, "b");
    ck_assert_str_eq(profile->spans[1].targets[2].place.path, "c");
    ck_assert_str_eq(profile->spans[1].targets[2].name, "target3");
    assert_contains(accepted(load_xml(two_spans, "-Rp"))->text, "<Path>*2</Path>");
}

static const struct {
    const char *arguments, *message;
} misuses[] = {
    { "a", "*2 needs 2 targets" },
    { "a b c", "the target c is not used" },
    { "", "is a template" },
    { "--set Path=x a", "the target a is not used" },
    { "-Rp --set Path=*.dat", "a template is" },
    { "-Rp --set Path=*0", "a template is" },
    { "-Rp --set Path=*-1", "a template is" },
    { "-Rp --set Path=*2x", "a template is" },
    { "-Rp --set Path=*99999999999999999999", "a template is" },
    { "-Rp --set BlokSize=1", "did you mean BlockSize?" },
    { "-Rp --set Pattern=zero", "did you mean WriteBufferContent.Pattern?" },
    { "-Rp --set blocksize=1", "did you mean BlockSize?" },
    { "-Rp --set dat.BlockSize=1", "fill with data; peak with data, log, target3" },
    { "-Rp --set fill.log.BlockSize=1", "fits no" },
    { "-Rp --set data.Duration=1", "fits no" },
    { "-Rp --set span.BlockSize=1", "belongs to <Target>" },
    { "-Rp --set peak.Verbose=1", "belongs to <Profile>" },
    { "-Rp --set Distribution=1", "no value of its own" },
    { "-Rp --set WriteRatio=200", "--set WriteRatio=200: WriteRatio cannot be" },
    { "-Rp --set data.Rate.Arrival=poisson", "Rate needs a value" },
    { "-Rp --set log.Name=data", "another target" },
    { "-Rp --set log.Name=fill", "a time span" },
    { "-Rp --set log.Name=target3", "another target" },
    { "-Rp --set span.Name=same", "a time span" },
    { "-Rp --set log.Name=read", "reserved" },
    { "-Rp --set log.Name=Log", "lower-case" },
};

TEST_EACH(misuse_of_keys_and_templates_is_explained, misuses)
{
    assert_contains(refusal(load_xml(two_spans, misuses[_i].arguments)), misuses[_i].message);
}

TEST(keys_choose_spans_and_targets)
{
    const struct span_spec *spans =
        accepted(
            load_xml(
                two_spans,
                "--set peak.Duration=9 -d1 --set data.BlockSize=4K --set "
                "peak.log.Rate.Arrival=poisson --set fill.RequestCount=7 "
                "--set fill.span.RequestCount=5 --set fill.ThreadCount=1 --set WriteRatio= a b"))
            ->spans;

    ck_assert(spans[0].duration_ns == NS_PER_S && spans[1].duration_ns == 9 * NS_PER_S);
    ck_assert(spans[0].targets[0].block.block_bytes == 4096 &&
              spans[1].targets[0].block.block_bytes == 4096);
    ck_assert_uint_eq(spans[1].targets[1].block.block_bytes, 65536);
    ck_assert_int_eq(spans[1].targets[1].pace.arrival, ARRIVAL_POISSON);
    ck_assert(spans[0].targets[0].threads.request_count == 7 &&
              spans[1].targets[0].threads.request_count == 2);
    ck_assert(spans[0].request_count == 5 && spans[1].request_count == 0);
    ck_assert_uint_eq(spans[0].targets[0].block.write_percent, 0);
}

TEST(saved_profile_can_be_turned_random)
{
    const char *saved = accepted(load_line("-b4K t.dat"))->text;

    ck_assert_str_eq(accepted(load_xml(saved, "--set Random=4K"))->text,
                     accepted(load_line("-b4K -r t.dat"))->text);
}

TEST(hash_ignores_only_presentation)
{
    uint64_t plain = accepted(load_line("t.dat"))->hash;

    ck_assert_uint_eq(accepted(load_line("-Rxml -v -P --set Description=x t.dat"))->hash, plain);
    ck_assert_uint_ne(accepted(load_line("-z1 t.dat"))->hash, plain);
}

static const struct {
    const char *before, *after, *differences;
} comparisons[] = {
    { "-Rxml -v a", "--set Backend=auto a", "" },
    { "-d5 a", "-b4K -r a",
      "1 Duration 5>10; 1 target1.BlockSize 65536>4096; 1 target1.Random none>4096; 1 "
      "target1.StrideSize 65536>none; " },
    { "a", "-Su -F1 -O2 a",
      "1 ThreadCount 0>1; 1 span.RequestCount 0>2; 1 target1.DisableOSCache false>true; " },
    { "--repeat 3 a", "--repeat 3 --require iops~5% a", "" },
    { "a", "b c", "1 Targets 1>2; 1 target1.Path a>b; " },
    { "-r a", "-r -rdpct90/10 a",
      "1 target1.Distribution.Percent.Range none>10 (IO=90), 90 (IO=10); " },
    { "-a1 a", "-a2 a",
      "1 Affinity.AffinityGroupAssignment Group=0 Processor=1>Group=0 Processor=2; " },
};

TEST_EACH(comparison_lists_what_differs, comparisons)
{
    struct profile_differences found =
        profile_compare(accepted(load_line("%s", comparisons[_i].before)),
                        accepted(load_line("%s", comparisons[_i].after)));
    char *seen = text_copy("");

    for (const struct profile_difference *item = found.items; item < found.items + found.count;
         item++)
        text_append(&seen, "%zu %s %s>%s; ", item->span, item->key, item->before, item->after);
    profile_differences_free(&found);
    ck_assert_str_eq(test_keep(seen), comparisons[_i].differences);
}

static const char *with_targets(size_t count)
{
    char *xml;
    size_t bytes;
    FILE *out = open_memstream(&xml, &bytes);

    fputs("<Profile><TimeSpans><TimeSpan><ThreadCount>1</ThreadCount><Targets>", out);
    for (size_t i = 0; i < count; i++)
        fputs("<Target><Path>a</Path></Target>", out);
    fputs("</Targets></TimeSpan></TimeSpans></Profile>", out);
    fclose(out);
    return test_keep(xml);
}

TEST(targets_are_limited)
{
    ck_assert_uint_eq(accepted(load_xml(with_targets(4096), ""))->spans->target_count, 4096);
    assert_contains(refusal(load_xml(with_targets(4097), "")), "limit of 4,096");
}

TEST(size_limit_spares_a_large_result)
{
    char *padding = test_keep(memory_zeroed(16 * MIB + 1, 1));
    const char *profile = small_profile("", "");

    memset(padding, ' ', 16 * MIB);
    assert_contains(refusal(load_xml(test_format("%s%s", profile, padding), "")),
                    "limit of 16 MiB");
    accepted(load_xml(test_format("<Results>%s<TimeSpan>%s</TimeSpan></Results>", profile, padding),
                      ""));
}
