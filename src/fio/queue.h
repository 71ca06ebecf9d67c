/* How a job's requests reach the kernel: its engine, its queue and its CPUs. */
#pragma once
#include "fio/translation.h"

bool fio_translate_queue(const struct stage *stage);
