#include "engine/meter.h"

#include "base/arith.h"

static void feed(struct meter *meter, struct series *series, const struct tally *recent,
                 uint64_t elapsed_ns)
{
    if (series->width_ns == 0)
        return;
    series_add(series, meter->recent_since_ns, recent);

    uint64_t bucket_end_ns = round_down(elapsed_ns, series->width_ns) + series->width_ns;
    meter->recent_until_ns = min_u64(meter->recent_until_ns, bucket_end_ns);
}

static void settle(struct gauge *gauge)
{
    tally_merge(&gauge->total, &gauge->recent);
    gauge->recent = (struct tally){ 0 };
}

void meter_roll(struct meter *meter, uint64_t elapsed_ns)
{
    const struct gauge *seen = meter->open_loop ? meter->response : meter->service;

    meter->recent_until_ns = UINT64_MAX;
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        feed(meter, &meter->series[direction], &meter->service[direction].recent, elapsed_ns);
    for (int op = 0; op < OP_COUNT; op++) {
        feed(meter, &meter->coarse[op], &seen[op].recent, elapsed_ns);
        settle(&meter->service[op]);
        settle(&meter->response[op]);
    }
    meter->recent_since_ns = elapsed_ns;
}

void meter_free(struct meter *meter)
{
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        series_free(&meter->series[direction]);
    for (int op = 0; op < OP_COUNT; op++)
        series_free(&meter->coarse[op]);
}
