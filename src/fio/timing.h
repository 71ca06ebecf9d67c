/* When a job runs, and how fast. */
#pragma once
#include "fio/translation.h"

bool fio_translate_timing(const struct stage *stage);
