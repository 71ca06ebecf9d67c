/* Prints how often steps are found, and how often they are invented, in simulated histories. */
#include "histories.h"

#include <stdio.h>

static const struct shape shapes[] = {
    { "flat", 30, 1, .noise = 0.03 },
    { "flat", 30, 10, .noise = 0.03 },
    { "flat", 30, 100, .noise = 0.03 },
    { "flat, 20% noise", 30, 10, .noise = 0.2 },
    { "flat, with spikes", 30, 10, 0.03, .spikes = 0.1 },
    { "flat, one bad night", 30, 10, 0.03, .outlier = 0.5 },
    { "flat", 6, 10, .noise = 0.03 },
    { "flat", 10, 10, .noise = 0.03 },
    { "flat", 1000, 10, .noise = 0.03 },
    { "flat, with spikes", 1000, 10, 0.03, .spikes = 0.1 },
    { "step at 3 to 29", 30, 10, 0.03, .from = 3, .to = 29 },
    { "step at 3 to 29", 30, 100, 0.03, .from = 3, .to = 29 },
    { "step at 2 to 30", 30, 10, 0.03, .from = 2, .to = 30 },
    { "step at 28", 30, 10, 0.03, .from = 28, .to = 28 },
    { "step at 29", 30, 10, 0.03, .from = 29, .to = 29 },
    { "step and a bad night", 30, 10, 0.03, 3, 29, .outlier = 0.5 },
    { "two steps, 10 apart", 30, 10, 0.03, 5, 16, .second = 10 },
    { "collapse at 10 to 27", 30, 10, 0.03, 10, 27, .collapses = true },
    { "step at 4 to 8", 10, 10, 0.03, .from = 4, .to = 8 },
    { "step at 3 to 999", 1000, 10, 0.03, .from = 3, .to = 999 },
    { "drift of 15%", 30, 10, 0.03, .drift = -0.15 },
    { "drift of 40%", 30, 10, 0.03, .drift = -0.4 },
    { "drift of 40%", 1000, 10, 0.03, .drift = -0.4 },
};

int main(void)
{
    printf("%-22s %7s %7s %6s %7s %7s %7s\n", "History", "Results", "Metrics", "Trials", "Placed",
           "False", "Drift");
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        size_t trials = shape->results > 100 ? 200 : shape->metrics > 10 ? 1000 : 4000;
        struct rates rates = history_rates(shape, trials);

        printf("%-22s %7zu %7zu %6zu %6.1f%% %6.1f%% %6.1f%%\n", shape->name, shape->results,
               shape->metrics, trials, shape->from ? 100 * rates.placed : 0, 100 * rates.accused,
               100 * rates.drifted);
    }
    return 0;
}
