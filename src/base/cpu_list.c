#include "base/cpu_list.h"

#include <ctype.h>
#include <stdlib.h>

static bool take_number(const char **text, uint32_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;

    unsigned long long value = strtoull(*text, &end, 10);
    *number = (uint32_t)value;
    *text = end;
    return value <= INT32_MAX;
}

bool cpu_list_next(const char **list, uint32_t *first, uint32_t *last)
{
    const char *rest = *list;

    if (!take_number(&rest, first))
        return false;
    *last = *first;
    if (*rest == '-') {
        rest++;
        if (!take_number(&rest, last) || *last < *first)
            return false;
    }
    *list = rest + (rest[0] == ',' && rest[1]);
    return true;
}

uint64_t cpu_list_count(const char *list)
{
    uint64_t count = 0;

    for (uint32_t first, last; cpu_list_next(&list, &first, &last);)
        count += last - first + 1;
    return *list ? 0 : count;
}

bool cpu_list_holds(const char *list, uint32_t cpu)
{
    for (uint32_t first, last; cpu_list_next(&list, &first, &last);)
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}
