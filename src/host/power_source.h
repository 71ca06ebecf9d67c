/* Where a figure for power came from. Pure. */
#pragma once
#include <stdint.h>

/* Bits, since the hosts of one run may differ. Results store them, so none may change. */
enum power_source {
    POWER_COMMAND = 1 << 0,
    POWER_ACPI = 1 << 1,
    POWER_RAPL = 1 << 2,           /* processors and memory */
    POWER_RAPL_PROCESSOR = 1 << 3, /* where there is no zone for memory */
};

/* "command", or for several "acpi+rapl". Free it. */
char *power_source_names(uint32_t sources);

/* To follow "measured by": the sources, and what each leaves out. Free it. */
char *power_source_words(uint32_t sources);
