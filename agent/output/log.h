/* kwarden's own messages, on stderr. */
#pragma once

#include <kwarden/memory.h>

/* One line, with the program's name in front and outside text made harmless. */
PRINTF_LIKE(1) void log_error(const char *format, ...);
