/* Which requests a job issues: their mix, sizes and offsets, and how many. */
#pragma once
#include "fio/translation.h"

bool fio_translate_pattern(const struct stage *stage);
