/* Holds the knee and the interval against the measurements in Microsoft's article "DiskSpd,
 * PowerShell and storage performance". Takes the path of a table whose tab-separated columns are
 * series, step and IOPS; the data itself is not part of this project. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "experiment/knee.h"
#include "stats/interval.h"

enum { MOST_STEPS = 64 };

struct published {
    double depth[MOST_STEPS];
    double iops[MOST_STEPS];
    size_t count;
};

static struct published read_series(FILE *table, const char *name)
{
    struct published series = { 0 };
    size_t length = strlen(name);
    char line[256];

    rewind(table);
    while (series.count < MOST_STEPS && fgets(line, sizeof line, table)) {
        char *rest = NULL;

        if (strncmp(line, name, length) != 0 || line[length] != '\t')
            continue;
        series.depth[series.count] = strtod(line + length, &rest);
        series.iops[series.count++] = strtod(rest, NULL);
    }
    return series;
}

static bool has_knee(FILE *table, const char *name, double expected_depth)
{
    struct published series = read_series(table, name);
    struct estimate curve[MOST_STEPS];
    double depth = 0;

    for (size_t i = 0; i < series.count; i++)
        curve[i] = interval_of_mean(&series.iops[i], 1, INTERVAL_CONFIDENCE);
    if (series.count > 1) {
        struct knee knee = knee_find(series.depth, curve, series.count);

        depth = knee.rising ? 0 : series.depth[knee.at];
    }
    printf("%s %s: knee at depth %g, expected %g\n", depth == expected_depth ? "ok  " : "FAIL",
           name, depth, expected_depth);
    return depth == expected_depth;
}

static bool has_interval(FILE *table, const char *name, double expected, double expected_margin)
{
    struct published series = read_series(table, name);
    struct estimate mean = interval_of_mean(series.iops, series.count, INTERVAL_CONFIDENCE);
    double margin = mean.high - mean.value;
    bool same = fabs(mean.value - expected) < 0.0005 && fabs(margin - expected_margin) < 0.005;

    printf("%s %s: %.3f +- %.2f IOPS, expected %.3f +- %.2f\n", same ? "ok  " : "FAIL", name,
           mean.value, margin, expected, expected_margin);
    return same;
}

int main(int argc, char *argv[])
{
    FILE *table = argc == 2 ? fopen(argv[1], "r") : NULL;

    if (!table) {
        fputs("usage: check-sweeps PATH/sweeps.tsv (a readable file)\n", stderr);
        return 2;
    }

    int failures = !has_knee(table, "hdd-sequential-512K", 6);

    failures += !has_knee(table, "hdd-random-8K", 9);
    failures += !has_knee(table, "ssd-random-8K", 5);
    failures += !has_interval(table, "ssd-ten-runs", 35762.296, 1045.86);
    fclose(table);
    return failures > 0;
}
