/* The numbers in a table's cells, as spreadsheets write them in any country. Each function gives
 * NULL, or what is wrong, worded to follow "the offset". */
#pragma once
#include <stdint.h>

const char *cell_read_count(const char *text, uint64_t *count);

/* How one column writes its times. */
struct cell_times {
    int unit_exponent; /* a unit is 10 to this power of nanoseconds */
    char usual_mark;   /* the decimal mark to assume where a number does not tell */
    char mark;         /* the one that it has shown, or 0 */
};

const char *cell_read_time(const char *text, struct cell_times *times, uint64_t *ns);
