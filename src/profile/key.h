/* Keys are part of edit.h. */
#pragma once
#include "profile/edit.h"
