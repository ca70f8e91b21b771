/* Takes the latest report to one place: one try at a time, and again with back-off until one works. */
#pragma once

#include "daemon/daemon.h"

struct courier_route {
    /* Starts a worker in the slot. Returns false if there is nothing to send yet, or nowhere to send it. */
    bool (*start)(struct daemon *daemon, struct slot *slot);

    /* Once that worker has ended. Returns what went wrong, or NULL. */
    const char *(*finish)(struct daemon *daemon, struct pool *pool);
};

struct courier {
    struct daemon *daemon;
    struct courier_route route;
    struct slot slot;
    uv_timer_t pause;
    bool is_due;
    bool is_hurried; /* Since the latest try began. */
    unsigned failures;
    char problem[1024];
};

/* It must not move afterwards. */
void courier_begin(struct courier *courier, struct daemon *daemon, struct courier_route route);

/* Tries now, or as soon as the try under way and the back-off allow. */
void courier_request(struct courier *courier);

/* Ends the back-off, or the one that would follow the try under way, and tries. */
void courier_hurry(struct courier *courier);

/* Gives up the try under way, and forgets the failures. */
void courier_dismiss(struct courier *courier);

/* What went wrong last, once enough tries in a row have failed to be worth a finding. Or NULL. */
const char *courier_problem(const struct courier *courier);
