#include "fio/reporting.h"

bool fio_translate_reporting(const struct stage *stage)
{
    return stage->target_count > 0;
}
