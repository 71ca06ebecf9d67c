/* What tells diskspd-portable from the ordinary program. Both are linked from the same objects, but
 * packaging/portable/portable.mk puts its own definition ahead of the one in portable.c. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The licences of all that the one static file contains. NULL in the ordinary program. */
extern const char *const portable_notices;

static inline bool is_portable(void)
{
    return portable_notices != NULL;
}
