/* Which machine this is, so that a pin that came with a cloned image is known for one. */
#pragma once

#include <kwarden/pin_file.h>

struct machine machine_identify(void);
