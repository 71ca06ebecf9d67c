#include "fio/queue.h"

bool fio_translate_queue(const struct stage *stage)
{
    return stage->target_count > 0;
}
