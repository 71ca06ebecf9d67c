#include "target/source.h"
