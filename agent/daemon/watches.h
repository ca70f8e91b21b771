/* The log dirs under watch: those of the config, and those that a running broker still uses. */
#pragma once

#include "daemon/daemon.h"

void watches_begin(struct daemon *daemon);
void watches_end(struct daemon *daemon);

/* Works the node out anew from the snapshot's config. A dir that stays keeps its facts and its worker. */
void watches_follow_config(struct daemon *daemon);

void watches_begin_round(struct daemon *daemon);
void watches_start_due(struct daemon *daemon);
void watches_ask_for_scans(struct daemon *daemon);

/* Brings the snapshot up to date for a verdict. */
void watches_settle(struct daemon *daemon);

/* Whether a worker of this round has yet to answer. */
bool watches_are_awaited(const struct daemon *daemon);

/* Whether every dir that answers has been looked at, or scanned, from that time on. */
bool watches_have_looked(const struct daemon *daemon, uint64_t since_ms, bool scanned);

/* Whether every dir's lock was seen, and none is held. */
bool watches_show_no_broker(const struct daemon *daemon);
