/* Prints how often batches with a Precision cover the truth, over a grid of cases, and fails if any
 * does so in under 93% of its trials. The argument is their number. */
#include "unit/experiment/stopping.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static const char *const scenes[SCENE_COUNT] = {
        "no-limit",    "limit-near",      "limit-missed",           "pair",
        "pair-missed", "baseline-missed", "stopped-baseline-missed"
    };
    static const unsigned maxima[] = { 3, 5, 10, 20, 30, 100 };
    static const double noises[] = { 0.1, 0.2, 0.5, 1, 2, 5 };
    unsigned trials = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 4000;
    double worst = 1;

    printf("%-23s %6s %4s %5s %7s %6s %6s\n", "scene", "shape", "most", "noise", "covered",
           "passed", "rounds");
    for (enum scene scene = 0; scene < SCENE_COUNT; scene++) {
        for (size_t i = 0; i < 2 * COUNT_OF(maxima) * COUNT_OF(noises); i++) {
            struct stopping_case with = { scene, maxima[i / 2 / COUNT_OF(noises)],
                                          noises[i / 2 % COUNT_OF(noises)], i % 2 };
            struct stopping_result result = stopping_simulate(with, trials);

            printf("%-23s %6s %4u %5.1f %7.1f %6.1f %6.1f\n", scenes[scene],
                   with.skewed ? "skewed" : "normal", with.most_rounds, with.noise,
                   100 * result.covered, 100 * result.passed, result.rounds);
            fflush(stdout);
            worst = fmin(worst, result.covered);
        }
    }
    return worst < 0.93;
}
