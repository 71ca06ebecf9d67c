#include "fio/timing.h"

bool fio_translate_timing(const struct stage *stage)
{
    return stage->target_count > 0;
}
