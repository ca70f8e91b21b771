#include "output/call_timeout.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static void interrupt(int number)
{
    (void)number;
}

void call_timeout_begin(unsigned ms)
{
    /* It repeats, in case the first signal comes before the call has begun to wait. */
    struct timeval period = {ms / 1000, (suseconds_t)(ms % 1000) * 1000};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

void call_timeout_end(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
