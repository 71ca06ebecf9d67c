/* The names of targets that come in numbers: guest1, guest2 and so on. */
#pragma once
#include <stdbool.h>
#include <string.h>

/* Whether the name is the stem followed by a number from 1. */
static inline bool name_is_member(const char *name, const char *stem)
{
    size_t length = strlen(stem);

    return strncmp(name, stem, length) == 0 && name[length] >= '1' && name[length] <= '9' &&
           !name[length + strspn(name + length, "0123456789")];
}
