/* What fio's reports need a result to hold. */
#pragma once
#include "fio/translation.h"

bool fio_translate_reporting(const struct stage *stage);
