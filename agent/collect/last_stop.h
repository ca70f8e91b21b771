/* Whether systemd killed the broker at its last stop. systemd forgets that at the next start, so note-stop keeps it. */
#pragma once

#include "collect/collector.h"

/* From systemd, or else from that record. The target has a unit. */
enum killer collected_killer(const struct collection *collection);
