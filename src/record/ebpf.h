/* Records with the probe, through libbpf. */
#pragma once
#include "record/method.h"

extern const struct method method_ebpf;
