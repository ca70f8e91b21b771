/* The record that systemd killed the broker. It lasts from that stop until the gate lets a start through. */
#pragma once

#include "worker/job.h"

#include <kwarden/unit.h>

struct last_stop {
    const char *state_dir;
    const char *result; /* systemd's $SERVICE_RESULT. */
};

/* In a worker. */
enum killer last_stop_read(const char *state_dir);

struct job last_stop_write_job(const struct last_stop *stop);
struct job last_stop_remove_job(const char *state_dir);
