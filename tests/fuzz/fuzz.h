/* What the fuzz targets share. None of them runs a profile or opens a file that its input names. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "profile/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Loads the profile. If it is valid, makes its points and aborts unless it survives being printed
 * and read again; if not, aborts unless an error says why. */
void fuzz_profile(const struct profile_request *request);
