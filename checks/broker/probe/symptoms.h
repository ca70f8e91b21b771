/* What /proc and the cgroup show of the broker's process. Nothing here touches a disk. */
#pragma once

#include <kwarden/broker.h>

/* Whether it is there, its age, and whether a signal or a debugger has stopped it. It costs one read. */
struct symptoms symptoms_at_a_glance(int32_t pid);

/* Adds whether its shutdown has begun, and whether its cgroup is frozen. */
void symptoms_of_closed(int32_t pid, struct symptoms *symptoms);

/* Adds all the rest, which takes a moment. */
void symptoms_of_silent(int32_t pid, struct symptoms *symptoms);
