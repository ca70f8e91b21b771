/* kwarden.conf is read again, and is used only if all of it is right. */
#pragma once

#include "collect/collector.h"

/* All zeros is before the first reload, when the options belong to the caller. */
struct reload {
    struct options *accepted, *refused;
};

/* Returns whether the collection now has new options and a new target. `what` has caused it, for the journal. */
bool reload_settings(struct reload *reload, struct collection *collection, const char *what);

/* Adds a finding for each wrong setting: those of a reload that was refused, or else those that are in use. */
void reload_judge(const struct reload *reload, const struct options *options, struct report *report);

void reload_done(struct reload *reload);
