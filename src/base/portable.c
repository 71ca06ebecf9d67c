#include "base/portable.h"

const char *const portable_notices = NULL;
