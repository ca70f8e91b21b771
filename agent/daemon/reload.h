/* SIGHUP: kwarden.conf is read again, and is used only if all of it is right. */
#pragma once

#include "daemon/daemon.h"

void reload_begin(struct daemon *daemon);
void reload_end(struct daemon *daemon);

void reload_add_findings(const struct daemon *daemon, struct report *report);

/* Takes in what systemd now says of the broker's unit. A changed command is a reload. */
void reload_follow_unit(struct daemon *daemon, const struct unit *unit);
