/* Records with strace, which needs no rights but slows the program. */
#pragma once
#include "record/method.h"

extern const struct method method_strace;
