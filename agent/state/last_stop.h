/* The record that systemd killed the broker. It lasts from that stop until the gate lets a start through. */
#pragma once

#include "survey/errand.h"

struct last_stop {
    const char *state_dir;
    const char *result; /* systemd's $SERVICE_RESULT. NULL removes the record. */
};

enum killer killer_of_result(const char *result);

/* In a worker, which becomes the owner of the state dir. */
enum killer last_stop_read(const char *state_dir);

struct task task_for_last_stop(const struct last_stop *stop, struct errand *out);
