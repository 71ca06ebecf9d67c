/* Lists of CPUs as the kernel writes them: "0-3,8". */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Takes the next range off the front of `*list`. False at its end, or where it is malformed. */
bool cpu_list_next(const char **list, uint32_t *first, uint32_t *last);

/* How many CPUs it names, repeats included; 0 if it is malformed. */
uint64_t cpu_list_count(const char *list);

bool cpu_list_holds(const char *list, uint32_t cpu);
