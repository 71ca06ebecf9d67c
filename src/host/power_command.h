/* The command of --power-meter. A process of ours runs it in a session of its own, starts it again
 * whenever it exits, and ends it with all its children when this process lets go or dies. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct power_command;

/* The mean of the lines that came together. None of them was measured before `since_ns`. */
struct power_reading {
    uint64_t since_ns, at_ns;
    double watts;
};

/* No machine draws less or more. A number outside them is in another unit, or a sign of failure. */
#define POWER_LEAST_WATTS 0.001
#define POWER_MOST_WATTS 100000.0

/* How often to ask a meter: ten times in a window, within limits. One of unknown length, which is
 * TIME_NEVER, may end at any moment. */
uint64_t power_period_ns(uint64_t duration_ns, uint64_t elapsed_ns);

/* Call it before the workers start: it forks, after which their first write to each page would be
 * slow. The command is started at most once in each such period. NULL on failure. */
struct power_command *power_command_start(const char *text, uint64_t duration_ns,
                                          struct error *err);

/* Waits for a tenth of a second at most. `at_ns` is 0 if nothing came. False once the command has
 * failed, and the error then completes "the power meter ...". */
bool power_command_read(struct power_command *command, struct power_reading *reading,
                        struct error *err);

/* Ends the command and frees it. Waits for about a second at most. Accepts NULL. */
void power_command_stop(struct power_command *command);

/* The watts that a line starts with; NAN if it does not, or could be read in two ways. */
double power_command_parse(const char *line);
