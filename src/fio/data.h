/* What a job's writes carry, and whether it is verified. */
#pragma once
#include "fio/translation.h"

bool fio_translate_data(const struct stage *stage);
