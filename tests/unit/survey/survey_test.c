/* The shipped survey on storage that is worked out, millisecond by millisecond. */
#include "base/rng.h"
#include "plan/shape.h"
#include "profile/read.h"
#include "support/test.h"
#include "survey/account.h"

enum { BUCKETS = 100 };

/* What is not used of the rate is saved, up to the allowance, and spent at the burst's rate. */
struct cap {
    double rate, burst, allowance, spent;
};

struct volume {
    double service_ms; /* of each request, and of its flush */
    double channels;   /* 0: no limit */
    double ms_per_mib;
    struct cap iops, mibps;
    double write_share; /* writes count as 1 / this many requests; 0 is 1 */
    double noise;       /* each 100 ms is up to this share slower */
    double portion_ms;  /* requests complete only this often, as under a cgroup's throttle */
    double cpu_us;      /* for each request */
    double tail_ms;     /* the p99 of commits, if not their mean */
    /* In one time span: a time without completions, and a check that is raised. */
    const char *span;
    double stall_from_ms, stall_ms;
    const char *check;
    enum check_status status;
};

static double cap_allows(const struct cap *cap)
{
    if (cap->rate == 0)
        return INFINITY;
    return fmin(fmax(cap->burst, cap->rate), cap->rate + 1e3 * (cap->allowance - cap->spent));
}

static void cap_spend(struct cap *cap, double per_second)
{
    cap->spent = fmax(0, cap->spent + (per_second - cap->rate) / 1e3);
}

/* Requests a second, for the next millisecond. */
static double serve(struct volume *volume, const struct span_spec *span, double share)
{
    const struct block_spec *block = &span->targets->block;
    double mib = (double)block->block_bytes / MIB;
    double each_ms = volume->service_ms * (1 + block->flush_every) + volume->ms_per_mib * mib;
    double cost = block->write_percent && volume->write_share > 0 ? 1 / volume->write_share : 1;
    double rate = share * 1e3 *
                  fmin(part_depth(span), volume->channels > 0 ? volume->channels : INFINITY) /
                  each_ms;

    rate = fmin(rate, fmin(cap_allows(&volume->iops) / cost, cap_allows(&volume->mibps) / mib));
    cap_spend(&volume->iops, rate * cost);
    cap_spend(&volume->mibps, rate * mib);
    return rate;
}

static void run(struct volume *volume, const struct span_spec *span, struct rng *rng,
                struct survey *survey)
{
    struct tally buckets[BUCKETS] = { 0 };
    struct op_stats op = { "read", OPS_PRIMARY,
                           .series = { shape_coarse_width_ns(span), BUCKETS, BUCKETS, buckets } };
    struct outcome_target target = { .stats = { &op, 1 }, .range_bytes = GIB };
    const struct outcome outcome = { .window_ns = span->duration_ns,
                                     .targets = &target,
                                     .target_count = 1 };
    struct run_summary summary = { .seconds = (double)span->duration_ns / 1e9 };
    struct tally *total = &op.by[TIMING_SERVICE].tally;
    bool is_chosen = volume->span && strcmp(volume->span, span->name) == 0;
    double owed = 0, share = 1;

    for (int ms = -(int)(span->warmup_ns / NS_PER_MS); ms < summary.seconds * 1e3; ms++) {
        bool stalls = is_chosen && ms >= volume->stall_from_ms &&
                      ms < volume->stall_from_ms + volume->stall_ms;

        if (ms % 100 == 0)
            share = 1 - volume->noise * (double)rng_below(rng, 1001) / 1000;
        owed += serve(volume, span, stalls ? 0 : share) / 1e3;
        if (volume->portion_ms > 0 && fmod(ms + 1037, volume->portion_ms) != 0)
            continue;
        if (ms >= 0) {
            buckets[(uint64_t)ms * NS_PER_MS / op.series.width_ns].count += (uint64_t)owed;
            total->count += (uint64_t)owed;
        }
        owed -= floor(owed);
    }
    total->max_ns = is_chosen ? (uint64_t)volume->stall_ms * NS_PER_MS : 0;
    total->bytes = total->count * span->targets->block.block_bytes;

    double rate = (double)total->count / summary.seconds, mean_ms = 1e3 * part_depth(span) / rate;
    const char *prefix = span->targets->block.flush_every ? "commit." : "";

    metrics_add(&summary.metrics, "ops", rate);
    metrics_add(&summary.metrics, "cpu_us_per_io", volume->cpu_us);
    metrics_add_under(&summary.metrics, prefix, "mean", mean_ms);
    metrics_add_under(&summary.metrics, prefix, "p50", mean_ms);
    metrics_add_under(&summary.metrics, prefix, "p99", fmax(volume->tail_ms, mean_ms));
    if (is_chosen && volume->check)
        checks_add(&summary.checks, volume->check, volume->status, NULL, "Something is wrong.");
    survey_add_run(survey, span, &summary, &outcome);
    summary_free(&summary);
}

/* It lasts until the next call. */
static const struct account *survey_seeded(struct volume volume, uint64_t seed)
{
    static struct profile *profile;
    static struct account account;
    struct survey survey = { 0 };
    struct rng rng = rng_seeded(seed);

    if (!profile)
        profile = profile_read_stored(NULL, read_text(source_path("profiles/survey.xml")));
    for (size_t i = 0; i < profile->span_count; i++)
        if (!span_has_passes(&profile->spans[i]) && !span_has_scenarios(&profile->spans[i]))
            run(&volume, &profile->spans[i], &rng, &survey);
    account_free(&account);
    account = account_of(&survey, true);
    survey_free(&survey);
    return &account;
}

static const struct account *survey_of(struct volume volume)
{
    return survey_seeded(volume, 1);
}

/* The ids of one topic, each after a space. */
static const char *ids(const struct account *account, enum topic topic)
{
    const char *all = "";

    for (size_t i = 0; i < account->statement_count; i++)
        if (account->statements[i].topic == topic)
            all = test_format("%s %s", all, account->statements[i].id);
    return all;
}

static void assert_figure(const struct account *account, enum figure_id id, double expected)
{
    ck_assert_msg(account->figures[id].measured &&
                      fabs(account->figures[id].value / expected - 1) <= 0.05,
                  "%s is %g, not %g", figure_name(id), account->figures[id].value, expected);
}

static const double portions_ms[] = { 0, 20, 100 };

TEST_EACH(caps_are_named_however_they_are_handed_out, portions_ms)
{
    const struct account *account = survey_of((struct volume){ .service_ms = 1,
                                                               .iops = { .rate = 3000 },
                                                               .mibps = { .rate = 125 },
                                                               .portion_ms = portions_ms[_i] });

    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " iops-cap bandwidth-cap");
    assert_figure(account, FIGURE_READ_IOPS, 3000);
    assert_figure(account, FIGURE_WRITE_IOPS, 3000);
    assert_figure(account, FIGURE_READ_MIBPS, 125);
    assert_figure(account, FIGURE_WRITE_MIBPS, 125);
    assert_figure(account, FIGURE_READ_LATENCY, 1);
    assert_figure(account, FIGURE_COMMIT_LATENCY, 2);
    assert_figure(account, FIGURE_DEPTH, 4);
    ck_assert_str_eq(account->headline, "Fast enough for databases, up to a cap.");
}

static const double burst_factors[] = { 1.3, 3, 15 };

/* The first tries of reads and writes last 13 s together, and those of large requests 8 s. */
TEST_EACH(a_burst_never_counts_whenever_it_runs_out, burst_factors)
{
    double factor = burst_factors[_i];

    for (int tenths = 10; tenths <= 130; tenths++) {
        double small_s = tenths / 10.0, large_s = small_s * 8 / 13;
        const struct account *account = survey_of((struct volume){
            .service_ms = 1,
            .iops = { .rate = 3000, 3000 * factor, 3000 * (factor - 1) * small_s },
            .mibps = { .rate = 125, 125 * factor, 125 * (factor - 1) * large_s } });

        assert_figure(account, FIGURE_READ_IOPS, 3000);
        assert_figure(account, FIGURE_WRITE_IOPS, 3000);
        assert_figure(account, FIGURE_READ_MIBPS, 125);
        assert_figure(account, FIGURE_WRITE_MIBPS, 125);
        assert_figure(account, FIGURE_DEPTH, 4);
        assert_contains(ids(account, TOPIC_LIMIT), " iops-cap iops-burst bandwidth-cap");
        if (large_s >= 1)
            assert_contains(ids(account, TOPIC_LIMIT), " bandwidth-burst");
    }
}

static void assert_no_burst_in(const struct account *account, enum figure_id id, double cap,
                               double seconds)
{
    const struct figure *figure = &account->figures[id];

    ck_assert_msg(figure->only_in_burst || fabs(figure->value / cap - 1) <= 0.05,
                  "%s is %g after a burst of %g s", figure_name(id), figure->value, seconds);
}

/* Then only the short runs see it end, and a figure whose own runs all came before is left out. */
TEST_EACH(a_burst_that_outlasts_the_first_tries_does_not_count_either, burst_factors)
{
    double factor = burst_factors[_i];

    for (int tenths = 0; tenths <= 48; tenths++) {
        double small_s = 13 + tenths / 10.0, large_s = 8 + tenths / 12.0;
        const struct account *account = survey_of((struct volume){
            .service_ms = 1,
            .iops = { .rate = 3000, 3000 * factor, 3000 * (factor - 1) * small_s } });

        assert_no_burst_in(account, FIGURE_READ_IOPS, 3000, small_s);
        assert_no_burst_in(account, FIGURE_WRITE_IOPS, 3000, small_s);
        assert_contains(ids(account, TOPIC_LIMIT), " iops-cap iops-burst");
        account = survey_of((struct volume){
            .service_ms = 1,
            .iops = { .rate = 5000 },
            .mibps = { .rate = 125, 125 * factor, 125 * (factor - 1) * large_s } });
        assert_no_burst_in(account, FIGURE_READ_MIBPS, 125, large_s);
        assert_no_burst_in(account, FIGURE_WRITE_MIBPS, 125, large_s);
        assert_contains(ids(account, TOPIC_LIMIT), " bandwidth-cap bandwidth-burst");
    }
}

TEST(a_burst_is_told_with_its_rate_and_length)
{
    const struct account *account =
        survey_of((struct volume){ .service_ms = 1, .iops = { .rate = 3000, 9000, 18000 } });

    ck_assert_str_eq(account->statements[1].text, "A flat cap of 3,000 IOPS.");
    ck_assert_str_eq(account->statements[2].text, "A burst of 9,000 IOPS ran out after 3 s.");
    assert_contains(account->advice, "Plan on 3,000 IOPS");
}

TEST(a_burst_that_one_read_at_a_time_used_up_is_named)
{
    const struct account *account =
        survey_of((struct volume){ .service_ms = 0.1, .iops = { .rate = 3000, 10000, 4200 } });

    assert_contains(ids(account, TOPIC_LIMIT), " iops-cap iops-burst");
    assert_figure(account, FIGURE_DEPTH, 1);
}

TEST(what_a_throttle_saves_in_a_pause_is_no_burst)
{
    const struct account *account =
        survey_of((struct volume){ .service_ms = 1, .iops = { .rate = 3000, 1e6, 300 } });

    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " iops-cap");
}

TEST(reads_and_writes_may_have_different_caps)
{
    const struct account *account = survey_of(
        (struct volume){ .service_ms = 1, .iops = { .rate = 6000 }, .write_share = 0.25 });

    ck_assert_str_eq(account->statements[1].text,
                     "A flat cap of 6,000 IOPS reading, and 1,500 IOPS writing.");
}

TEST(one_cap_is_not_taken_for_the_other)
{
    const struct account *account =
        survey_of((struct volume){ .service_ms = 1, .mibps = { .rate = 50 } });

    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " bandwidth-cap");
    assert_figure(account, FIGURE_READ_IOPS, 50 * 256);
    account = survey_of((struct volume){ .service_ms = 1, .iops = { .rate = 500 } });
    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " iops-cap");
    assert_figure(account, FIGURE_READ_MIBPS, 500);
}

TEST(a_rate_that_only_the_queue_limits_is_no_cap)
{
    const struct account *account = survey_of((struct volume){ .service_ms = 2 });

    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " queue");
    assert_figure(account, FIGURE_READ_IOPS, 128 * 500);
    ck_assert_str_eq(account_figure(FIGURE_DEPTH, &account->figures[FIGURE_DEPTH]).text,
                     "128 or more");
}

TEST(noise_is_neither_a_cap_nor_a_burst)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        const struct account *account = survey_seeded(
            (struct volume){ .service_ms = 0.08, .ms_per_mib = 5, .channels = 16, .noise = 0.4 },
            seed);

        ck_assert_msg(!strstr(ids(account, TOPIC_LIMIT), "iops") &&
                          !strstr(ids(account, TOPIC_LIMIT), "fall"),
                      "seed %d:%s", (int)seed, ids(account, TOPIC_LIMIT));
    }
}

/* As with a hard disk, the size of a small request hardly matters, so only the noise tells. */
TEST(noise_alone_seldom_passes_for_a_cap)
{
    int caps = 0;

    for (uint64_t seed = 0; seed < 200; seed++)
        caps += survey_seeded((struct volume){ .service_ms = 1, .channels = 8, .noise = 0.4 }, seed)
                    ->figures[FIGURE_READ_IOPS]
                    .capped;
    ck_assert_int_le(caps, 4);
}

static const double stalls_from_ms[] = { 0, 3000, 7500, 8500 };

TEST_EACH(a_stall_is_neither_a_burst_nor_a_lower_cap, stalls_from_ms)
{
    struct volume volume = { .service_ms = 1,
                             .iops = { .rate = 3000 },
                             .span = "read-iops",
                             .stall_from_ms = stalls_from_ms[_i],
                             .stall_ms = 450 };
    const struct account *account = survey_of(volume);

    assert_figure(account, FIGURE_READ_IOPS, 3000);
    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " iops-cap");
    ck_assert_str_eq(ids(account, TOPIC_DOUBT), " drift");

    volume.stall_from_ms *= 0.6;
    volume.stall_ms = 3000;
    account = survey_of(volume);
    assert_figure(account, FIGURE_READ_IOPS, 3000);
    ck_assert_str_eq(ids(account, TOPIC_LIMIT), " stall iops-cap");
    ck_assert_str_eq(ids(account, TOPIC_SUITS), " backup");
    assert_contains(account->headline, "It stalls");
}

static const struct {
    struct volume volume;
    const char *suits, *headline;
} fits[] = {
    { { .service_ms = 1, .tail_ms = 10 }, " etcd sql-server backup", "Fast enough for databases." },
    { { .service_ms = 1, .tail_ms = 10.01 },
      " not-etcd sql-server backup",
      "Fast enough for most databases, but not for etcd." },
    { { .service_ms = 6 }, " not-etcd not-sql-server backup", "Too slow for databases." },
    /* Each request is quick only while the burst lasts. */
    { { .service_ms = 1, .iops = { .rate = 50, 3000, 9000 } },
      " not-etcd not-sql-server backup",
      "Too slow for databases." },
    { { 1, .span = "commit-latency", .check = "durability", .status = CHECK_SUSPECT },
      " backup",
      "Not safe for databases." },
    { { 1, .span = "depth-2", .check = "cache", .status = CHECK_SUSPECT },
      "",
      "The storage may be slower than these figures." },
    { { 1, .span = "read-latency", .check = "host-cache", .status = CHECK_SUSPECT },
      " etcd sql-server backup",
      "Fast enough for databases, unless a cache flattered it." },
    { { 1, .span = "commit-latency", .check = "paused", .status = CHECK_INVALID },
      " backup",
      "Do not rely on these figures: some do not describe the storage." },
};

TEST_EACH(it_suits_only_what_the_evidence_shows, fits)
{
    const struct account *account = survey_of(fits[_i].volume);

    ck_assert_str_eq(ids(account, TOPIC_SUITS), fits[_i].suits);
    ck_assert_str_eq(account->headline, fits[_i].headline);
    ck_assert_int_eq(account->trust, fits[_i].volume.status);
}

TEST(busy_cpus_are_the_limit_only_if_the_survey_keeps_them_busy)
{
    struct volume volume = { 1,
                             .channels = 8,
                             .cpu_us = 120,
                             .span = "read-iops",
                             .check = "core-bound",
                             .status = CHECK_SUSPECT };
    const struct account *account = survey_of(volume);

    ck_assert(!account->figures[FIGURE_READ_IOPS].capped);
    assert_contains(ids(account, TOPIC_LIMIT), " cpu");
    assert_figure(account, FIGURE_DEPTH, 8);

    volume.cpu_us = 5;
    ck_assert_str_eq(ids(survey_of(volume), TOPIC_LIMIT), " iops-cap");
}
