/* Times, with and without a unit, wherever one can be given. */
#include "profile/points.h"
#include "support/xpath.h"
#include "unit/profile/loading.h"

static const struct {
    const char *typed;
    uint64_t ms;
} durations[] = {
    { "-d12", 12000 },
    { "-d12s", 12000 },
    { "-d12m", 720000 },
    { "-d12h", 43200000 },
    { "-d1.5h", 5400000 },
    { "-d.5m", 30000 },
    { "-d500ms", 500 },
    { "-d60sec", 60000 },
    { "-d2min", 120000 },
    { "-d10S", 10000 },
    { "-d 12h", 43200000 },
    { "-d 2m", 120000 },
    { "-d 250ms", 250 },
    { "/d2h", 7200000 },
    { "--set Duration=12h", 43200000 },
    { "--set 'Duration=2 m'", 120000 },
};

TEST_EACH(a_duration_means_what_it_says, durations)
{
    struct loaded loaded = load_line("%s t.dat", durations[_i].typed);

    ck_assert_uint_eq(accepted(loaded)->spans->duration_ns, durations[_i].ms * NS_PER_MS);
    ck_assert_uint_eq(loaded.profile->spans->target_count, 1);
    ck_assert_str_eq(loaded.warnings, "");
}

static const char *const stray_suffixes[] = { "-d12x", "-d12,", "-d12.0;" };

TEST_EACH(a_suffix_that_is_no_unit_is_ignored_with_a_warning, stray_suffixes)
{
    struct loaded loaded = load_line("%s t.dat", stray_suffixes[_i]);

    ck_assert_uint_eq(accepted(loaded)->spans->duration_ns, 12 * NS_PER_S);
    assert_contains(loaded.warnings, "is ignored");
}

static const char *const not_understood[] = {
    "-d1d",
    "-d1h30m",
    "-d 1h30m",
    "-d 2days",
    "-d1M",
    "-d1,5",
    "-d1e3",
    "-W1:30",
    "-C5w",
    "-i1 -j5y",
    "-D1.5",
    "-D100us",
    "-d2000000h",
    "--set Duration=1d",
    "--set IoTimeout=h",
    "--set IoBucketDuration=1.000",
    "--vary Warmup=1s,2y",
    "--set Rate=1 --set Rate.Per=0s",
};

TEST_EACH(a_suffix_that_could_mean_another_time_is_an_error, not_understood)
{
    assert_contains(refusal(load_line("%s t.dat", not_understood[_i])), "cannot be");
}

TEST(every_time_takes_a_unit_and_hashes_as_its_plain_number)
{
    const struct profile *plain = accepted(load_line(
        "-W60 -d7200 -C30 -D2000 -i1 -j60000 --set IoTimeout=180 --set SteadyState=90 t"));
    const struct profile *by_flags = accepted(
        load_line("-W1m -d2h -C30s -D 2s -i1 -j1m --set IoTimeout=3m --set SteadyState=1.5m t"));

    ck_assert_str_eq(by_flags->text, plain->text);
    ck_assert_uint_eq(by_flags->hash, plain->hash);
}

TEST(elements_and_attributes_take_units_and_the_schema_agrees)
{
    const char *xml = small_profile("<Duration>1h</Duration><IoBucketDuration>1m</IoBucketDuration>"
                                    "<Experiment><Vary Key='Warmup'>1 2m</Vary></Experiment>",
                                    "<Rate Per='5m'>7</Rate>");
    const struct profile *profile = accepted(load_xml(xml, ""));

    assert_valid(xml, "schema/profile.xsd");
    ck_assert_uint_eq(profile->spans->duration_ns, 3600 * NS_PER_S);
    ck_assert_uint_eq(profile->spans->bucket_ms, 60000);
    ck_assert_uint_eq(profile->spans->targets->pace.rate_period_ns, 300 * NS_PER_S);
    ck_assert_str_eq(xpath_text(profile->text, "//Vary"), "1 120");
}

TEST(a_file_whose_name_starts_with_a_digit_stays_a_target)
{
    write_text("12h", "");
    ck_assert_str_eq(target_of("-D 12h")->place.path, "12h");
    ck_assert_str_eq(target_of("-W 1.dat")->place.path, "1.dat");
    ck_assert_str_eq(target_of("-D 1file")->place.path, "1file");
    ck_assert_str_eq(target_of("-W 1g/t")->place.path, "1g/t");
}
