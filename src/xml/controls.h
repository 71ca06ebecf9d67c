/* The characters that XML can hold, but that a terminal would act on. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* DEL, the C1 controls, and the marks that reorder a line. */
static inline bool xml_steers_terminal(uint32_t code)
{
    return (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}
