// The names that its users still have for what has moved to scan/cursor.h.
#pragma once

#include "scan/cursor.h"
