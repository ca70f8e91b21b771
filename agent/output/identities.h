/* What `meta show` prints. */
#pragma once

#include <kwarden/identities.h>

void identities_print(const struct identities *identities, bool as_json);
