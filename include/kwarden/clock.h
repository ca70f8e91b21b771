/* Time that only moves forward, for measuring and waiting. The rules are given theirs. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

uint64_t clock_now_us(void);
uint64_t clock_now_ms(void);

/* For histories. It is never 0, counts time spent suspended, and does not jump when the date is set. */
uint64_t clock_uptime_s(void);

/* Since 1970, for comparing with the times of files. This one can jump. */
int64_t clock_wall_ms(void);
int64_t clock_ms_of(struct timespec time);

/* A file's times come from a clock that ticks at least this often. Two changes within one tick look like one. */
#define FILE_CLOCK_TICK_MS 10

/* Waits that long for a thread to end, and returns whether it was joined. */
bool clock_join_within(pthread_t thread, uint64_t us);
