/* Lists of values are part of value.h. */
#pragma once
#include "profile/value.h"
