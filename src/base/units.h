/* Quantities as people read them. */
#pragma once
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define TIB (KIB * GIB)

/* Returned by value, so that units_size(n).text can be an argument of printf. */
struct units_text {
    char text[40];
};

/* For sentences: "512 bytes", "4 KiB", "3.1 GiB". */
struct units_text units_size(uint64_t bytes);

/* For sentences: "850 ns", "31 µs", "1.2 ms", "45 s", "2.5 min", "3 h". */
struct units_text units_time(double ns);

/* The decimals that show a value with this many significant digits: at least `least`, at most 9. */
int units_decimals(double value, int digits, int least);

/* With commas between the thousands: "65,100". */
struct units_text units_count(uint64_t count);

/* To three significant digits: 26,000 for 26,068. */
uint64_t units_round_down(uint64_t count);

/* A time since 1970 in ISO 8601, to the millisecond: "2026-03-18T02:00:00.250Z". */
struct units_text units_utc(uint64_t wall_ns);
