/* A job's files: their names, ranges and layout, their caches and their flushes. */
#pragma once
#include "fio/translation.h"

/* Of each clone; at least 1. */
uint32_t fio_file_count(const struct job *job);

bool fio_translate_files(const struct stage *stage);
