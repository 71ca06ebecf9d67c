#include "experiment/knee.h"

static const double knee_share = 0.9;

/* Loads that lie close together are within the knee's share of each other even on a straight line.
 * The curve has levelled off only if the rate grows less than half as fast as the load. */
static bool keeps_pace(const double *loads, const struct estimate *rates, size_t from, size_t to)
{
    return rates[to].value / rates[from].value - 1 >= (loads[to] / loads[from] - 1) / 2;
}

struct knee knee_find(const double *loads, const struct estimate *rates, size_t count)
{
    struct knee knee = { 0 };

    for (size_t i = 1; i < count; i++)
        if (rates[i].value > rates[knee.best].value)
            knee.best = i;

    const struct estimate *best = &rates[knee.best];

    while (rates[knee.at].value < knee_share * best->value)
        knee.at++;
    if (keeps_pace(loads, rates, knee.at, count - 1) &&
        keeps_pace(loads, rates, count - 2, count - 1))
        knee.at = count - 1;
    knee.rising = knee.at == count - 1;

    /* A lighter load could be the knee if it may reach the mark, a heavier one if every load
     * before it may miss the mark. */
    knee.lightest = knee.heaviest = knee.at;
    while (knee.lightest > 0 && rates[knee.lightest - 1].high >= knee_share * best->low)
        knee.lightest--;
    while (knee.heaviest < knee.best && rates[knee.heaviest].low < knee_share * best->high)
        knee.heaviest++;
    return knee;
}
