#include "guard/usage.h"
