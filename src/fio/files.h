/* A job's files: their ranges and layout, their caches and their flushes. */
#pragma once
#include "fio/translation.h"

bool fio_translate_files(const struct stage *stage);
