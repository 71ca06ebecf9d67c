#include "fio/pattern.h"

bool fio_translate_pattern(const struct stage *stage)
{
    return stage->target_count > 0;
}
