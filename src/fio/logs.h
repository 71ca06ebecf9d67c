/* A job's interval logs. */
#pragma once
#include "fio/translation.h"

bool fio_translate_logs(const struct stage *stage);
