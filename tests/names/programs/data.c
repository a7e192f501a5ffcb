/* Has no function, so nothing here introduces it. */
#include "data.h"

struct Config config;
