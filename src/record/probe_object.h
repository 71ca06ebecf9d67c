/* probe.bpf.c as clang compiled it. record.mk generates the definitions. */
#pragma once
#include <stddef.h>

extern const unsigned char probe_object[];
extern const size_t probe_object_bytes;
