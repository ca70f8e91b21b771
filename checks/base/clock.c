#include <kwarden/clock.h>

#include <time.h>

#define US_PER_SECOND 1000000

static uint64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * US_PER_SECOND + (uint64_t)now.tv_nsec / 1000;
}

uint64_t clock_now_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

uint64_t clock_now_ms(void)
{
    return clock_now_us() / 1000;
}

/* glibc takes a deadline on another clock only from 2.31. */
bool clock_join_within(pthread_t thread, uint64_t us)
{
    uint64_t end_us = read_us(CLOCK_REALTIME) + us;
    struct timespec deadline = {(time_t)(end_us / US_PER_SECOND), (long)(end_us % US_PER_SECOND) * 1000};
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

uint64_t clock_uptime_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec + 1;
}

int64_t clock_wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return clock_ms_of(now);
}

int64_t clock_ms_of(struct timespec time)
{
    return time.tv_sec < INT32_MIN || time.tv_sec > INT64_MAX / 2000 ? 0 : time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
