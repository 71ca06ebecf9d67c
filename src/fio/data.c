#include "fio/data.h"

bool fio_translate_data(const struct stage *stage)
{
    return stage->target_count > 0;
}
