/* The buffer that -Z cuts written data from. The buffer is the caller's; any thread may call. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Fills the buffer from the start of the file, repeated as needed; or, if `path` is NULL, with
 * noise that is the same every time. */
bool source_fill(char *buffer, size_t bytes, const char *path, struct error *err);

/* Fills the buffer with the bytes that the pairs of digits spell, repeated. */
void source_repeat(char *buffer, size_t bytes, const char *hex);

/* Where a source is named by its absolute path, such bytes are named by this and their digits. */
#define SOURCE_HEX_PREFIX "hex:"
