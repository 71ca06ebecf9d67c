#include "fio/logs.h"

bool fio_translate_logs(const struct stage *stage)
{
    return stage->target_count > 0;
}
