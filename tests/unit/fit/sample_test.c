#include "fit/sample.h"

#include "support/test.h"

static struct sample sample_of(uint64_t events)
{
    struct sample sample = { 0 };

    for (uint64_t i = 0; i < events; i++) {
        struct sample_event *place = sample_next(&sample);

        /* Each pair ends in the other order than it began. */
        if (place)
            *place = (struct sample_event){ .time_ns = i ^ 1 };
    }
    sample_finish(&sample);
    test_keep(sample.events);
    return sample;
}

TEST(a_short_trace_is_kept_whole_and_in_order)
{
    struct sample sample = sample_of(100000);

    ck_assert_uint_eq(sample.count, 100000);
    for (size_t i = 0; i < sample.count; i++)
        if (sample.events[i].time_ns != i || sample.events[i].flags)
            test_fail("event %zu is out of place", i);
}

TEST(a_long_trace_is_kept_evenly_and_each_gap_is_marked)
{
    enum { EVENTS = 5000000, PARTS = 4 };
    struct sample sample = sample_of(EVENTS);
    size_t in_part[PARTS] = { 0 };

    assert_between(sample.count, 15 * SAMPLE_STRETCH, 32 * SAMPLE_STRETCH);
    for (size_t i = 0; i < sample.count; i++) {
        bool follows = sample.events[i].time_ns == (i ? sample.events[i - 1].time_ns + 1 : 0);

        if (follows == ((sample.events[i].flags & SAMPLE_RESUMES) != 0))
            test_fail("event %zu is marked wrongly", i);
        in_part[sample.events[i].time_ns * PARTS / EVENTS]++;
    }
    for (size_t part = 0; part < PARTS; part++)
        assert_near(in_part[part], (double)sample.count / PARTS, 1.5 * SAMPLE_STRETCH);
}
