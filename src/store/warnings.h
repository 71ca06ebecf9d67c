/* The Warnings element, which ends a result. */
#pragma once
#include <stdio.h>

/* Writes every warning that base/notice has printed or recalled; nothing if there is none. */
void warnings_write(FILE *out);
