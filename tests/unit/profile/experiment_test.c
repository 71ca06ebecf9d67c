#include "profile/points.h"
#include "support/xpath.h"
#include "unit/profile/loading.h"

static const struct span_point *point_of(const struct profile *profile, size_t index)
{
    struct span_point *point = test_keep(memory_zeroed(1, sizeof *point));

    profile_point(profile, 0, index, point);
    return point;
}

static const struct target_spec *target_at(const char *line, size_t index)
{
    return point_of(accepted(load_line("%s", line)), index)->span.targets;
}

TEST(lists_multiply_with_the_last_moving_fastest)
{
    const struct profile *profile =
        accepted(load_line("-r --vary ThreadsPerFile:RequestCount=1:8,2:4 --vary "
                           "BlockSize=4K,8K,1M --repeat 5 t.dat"));
    const struct span_point *point = point_of(profile, 4);
    const struct target_spec *target = point->span.targets;

    ck_assert_uint_eq(span_point_count(profile->spans), 6);
    ck_assert_uint_eq(profile->spans->experiment->repeat, 5);
    ck_assert(target->threads.count == 2 && target->threads.request_count == 4 &&
              target->block.block_bytes == 8192);
    ck_assert(point->span.measure_latency && point->span.measure_series);
    ck_assert_uint_eq(point->setting_count, 3);
    ck_assert_str_eq(point->settings[2].key, "BlockSize");
    ck_assert_str_eq(point->settings[2].value, "8192");
    ck_assert_uint_eq(profile->spans->targets->threads.request_count, 8);
    ck_assert(profile->spans->experiment->varies[0].keys[1].is_load);
    ck_assert(!profile->spans->experiment->varies[1].keys[0].is_load);
    assert_contains(profile->text, "<Vary Key=\"ThreadsPerFile:RequestCount\">1:8 2:4</Vary>");
    assert_contains(profile->text, "<ResultFormat>summary</ResultFormat>");
}

TEST(block_size_carries_only_an_alignment_that_equalled_it)
{
    ck_assert_uint_eq(target_at("-b8K -r8K --vary BlockSize=4K,1M t.dat", 1)->block.align_bytes,
                      MIB);
    ck_assert_uint_eq(target_at("-b8K --vary BlockSize=4K,1M t.dat", 1)->block.align_bytes, MIB);
    ck_assert_uint_eq(target_at("-b8K -r4K --vary BlockSize=4K,1M t.dat", 1)->block.align_bytes,
                      4096);
    ck_assert_uint_eq(
        target_at("--vary Random=64K --vary BlockSize=4K t.dat", 0)->block.align_bytes, 65536);
}

TEST(points_may_supply_what_the_span_lacks)
{
    ck_assert_int_eq(
        target_at("--set Rate.Arrival=poisson --vary Rate=10,20 t.dat", 1)->pace.arrival,
        ARRIVAL_POISSON);
    ck_assert_uint_eq(target_at("-T1M --vary ThreadsPerFile=2,4 t.dat", 1)->threads.count, 4);
    ck_assert_uint_eq(target_at("--vary Random=none,4K t.dat", 0)->block.random_percent, 0);
    ck_assert_uint_eq(target_at("--vary Random=none,4K t.dat", 1)->block.random_percent, 100);
    ck_assert_uint_eq(target_at("--vary Random=4K,none t.dat", 1)->block.align_bytes, 65536);
    ck_assert(target_at("--set Throughput.unit=IOPS --vary Throughput=0,5 t.dat", 1)
                  ->pace.throughput_in_iops);
    ck_assert_uint_eq(target_at("-Z1M --set WriteBufferContent.Pattern=zero --vary "
                                "WriteBufferContent.Pattern=zero,random t.dat",
                                1)
                          ->data.source_bytes,
                      MIB);
}

TEST(paths_vary_through_templates_and_survive_printing)
{
    const char *xml = small_profile("<Experiment><Vary Key='Path'>*1 *2</Vary></Experiment>", "");
    const struct profile *profile = accepted(load_xml(xml, "C:a 'my \"b\".dat'"));
    const struct profile *reloaded = accepted(load_xml(profile->text, ""));

    ck_assert_str_eq(point_of(reloaded, 0)->span.targets->place.path, "C:a");
    ck_assert_str_eq(point_of(reloaded, 1)->span.targets->place.path, "my \"b\".dat");
    assert_contains(refusal(load_xml(xml, "")), "is a template");
    ck_assert_str_eq(target_at("--vary Path=../a,../b", 1)->place.path, "../b");
    ck_assert_str_eq(target_at("--vary Path=*1,*2 a b", 1)->place.path, "b");
}

TEST(search_is_probed_at_any_value)
{
    const struct profile *profile = accepted(load_line("--vary Rate=100..9000 t.dat"));
    const struct vary_spec *vary = profile->spans->experiment->varies;
    struct span_point point;
    struct error err;

    ck_assert(vary->search && vary->from == 100 && vary->to == 9000 && vary->step == 1);
    assert_contains(profile->text, "<Vary Key=\"Rate\" From=\"100\" To=\"9000\"/>");
    ck_assert(profile_probe(profile, 0, 777, &point, &err));
    ck_assert_uint_eq(point.span.targets->pace.rate_count, 777);
    span_point_free(&point);

    profile = accepted(load_line("--set Verify=1 --vary BlockSize=1K..1M --require p99<1 t.dat"));
    ck_assert_uint_eq(profile->spans->experiment->varies->step, 1024);
    ck_assert(!profile_probe(profile, 0, 5000, &point, &err));
    assert_contains(err.text, "multiples of 512");
}

static const struct {
    const char *text;
    enum require_kind kind;
    double limit;
} limits[] = {
    { "p99<2ms", REQUIRE_MAX, 2 },
    { "p99.9<=500us", REQUIRE_MAX, 0.5 },
    { "mean<250µs", REQUIRE_MAX, 0.25 },
    { "max < 1.5 s", REQUIRE_MAX, 1500 },
    { "target1.read.service.p50<3", REQUIRE_MAX, 3 },
    { "iops>5000", REQUIRE_MIN, 5000 },
    { "iops>2.5k", REQUIRE_MIN, 2500 },
    { "mibps>2GiB/s", REQUIRE_MIN, 2048 },
    { "bytes>=1K", REQUIRE_MIN, 1024 },
    { "cpu<40%", REQUIRE_MAX, 40 },
    { "iops~5%", REQUIRE_WORSE_BY, 5 },
    { "read.p99~10", REQUIRE_WORSE_BY, 10 },
};

TEST_EACH(limit_is_in_the_unit_of_its_metric, limits)
{
    const struct require_spec *require =
        accepted(load_line("--require '%s' t.dat", limits[_i].text))
            ->spans->experiment->requirements;

    ck_assert_int_eq(require->kind, limits[_i].kind);
    ck_assert_double_eq(require->limit, limits[_i].limit);
}

TEST(options_reach_only_the_spans_that_they_fit)
{
    const char *text =
        accepted(
            load_xml(
                "<Profile><TimeSpans>"
                "<TimeSpan><Targets><Target "
                "Name='log'><Path>a</Path><WriteRatio>100</WriteRatio></Target></Targets></"
                "TimeSpan>"
                "<TimeSpan><Experiment><Vary Key='data.RequestCount'>1 "
                "2</Vary><Repeat>9</Repeat></Experiment>"
                "<Targets><Target "
                "Name='data'><Path>a</Path></Target></Targets></TimeSpan></TimeSpans></Profile>",
                "--vary data.RequestCount=4,8 --require write.p99<1 --require data.iops>1 "
                "--require p99<1 --repeat 3"))
            ->text;

    ck_assert_int_eq(xpath_count(text, "//Vary"), 1);
    ck_assert_str_eq(xpath_text(text, "//TimeSpan[2]//Vary"), "4 8");
    ck_assert_int_eq(xpath_count(text, "//Repeat[.=3]"), 2);
    ck_assert_int_eq(xpath_count(text, "//Require"), 4);
    ck_assert_int_eq(xpath_count(text, "//TimeSpan[1]//Require[@Metric='write.p99']"), 1);
    ck_assert_int_eq(xpath_count(text, "//TimeSpan[2]//Require[@Metric='data.iops']"), 1);
}

static const struct {
    const char *arguments, *message;
} mistakes[] = {
    { "--vary RequestCount=1,0", "(at the point RequestCount=0)" },
    { "--vary RequestCount=1,x", "RequestCount cannot be \"x\"" },
    { "--vary RequestCount=1,,2", "empty value" },
    { "--vary RequestCount=", "a list of values" },
    { "--vary RequestCont=1", "did you mean RequestCount?" },
    { "--vary ThreadsPerFile:RequestCount=1:8,2", "one value for each" },
    { "--vary ThreadsPerFile:RequestCount=1:8:2", "one value for each" },
    { "--vary Path=\"a,b", "quotes" },
    { "--vary Verbose=0,1", "cannot be varied" },
    { "--vary Name=a,b", "cannot be varied" },
    { "--vary data.RequestCount=1", "fits no" },
    { "--vary RequestCount=1 --vary target1.RequestCount=2", "varied twice" },
    { "--vary Rate.Arrival=even,burst", "Rate needs a value" },
    { "--vary Rate=9..9", "below To" },
    { "--vary Rate=1..", "both From and To" },
    { "--vary Duration=1..9", "whole number or a size" },
    { "--vary Users=1..9", "needs a Require" },
    { "--vary Users=1..2000000 --require p99<1", "limit of 1,000,000" },
    { "--vary Rate=1..9 --vary BlockSize=4K,8K", "another Vary" },
    { "--repeat 0", "Repeat cannot be" },
    { "--repeat 50001 --vary RequestCount=1,2", "100,002 runs" },
    { "--require iop>1", "did you mean iops?" },
    { "--require p98<1", "no metric" },
    { "--require service.iops>1", "no metric" },
    { "--require data.p99<1", "fits no" },
    { "--require p99<2MB", "500us, 2ms or 1s" },
    { "--require p99<-1", "Max of p99" },
    { "--require iops>1e3", "Min of iops" },
    { "--require iops>nan", "Min of iops" },
    { "--require iops~5ms", "5%" },
};

TEST_EACH(mistake_is_found_before_any_run, mistakes)
{
    assert_contains(refusal(load_line("%s t.dat", mistakes[_i].arguments)), mistakes[_i].message);
}

static const struct {
    const char *xml, *message;
} xml_mistakes[] = {
    { "<Vary Key='RequestCount'>1,2</Vary>", "spaces separate" },
    { "<Vary>1</Vary>", "attribute Key" },
    { "<Vary Key='data.Rate'>1</Vary>", "p.xml:2: the key data.Rate" },
    { "<Vary Key='Rate' From='1' To='2'>1</Vary>", "either" },
    { "<Require Metric='p99'/>", "needs Max, Min or WorseBy" },
    { "<Require Metric='data.p99' Max='1'/>", "names a target" },
    { "<Repeat>1</Repeat><Repeat>2</Repeat>", "only once" },
};

TEST_EACH(mistake_in_xml_is_explained, xml_mistakes)
{
    const char *experiment = test_format("<Experiment>%s</Experiment>", xml_mistakes[_i].xml);

    assert_contains(refusal(load_xml(small_profile(experiment, ""), "")), xml_mistakes[_i].message);
}
