/* SIGHUP: kwarden.conf is read again, and is used only if all of it is right. */
#pragma once

#include "daemon/daemon.h"

void reload_begin(struct daemon *daemon);
void reload_end(struct daemon *daemon);

void reload_add_findings(const struct daemon *daemon, struct report *report);
