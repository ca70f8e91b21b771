/* For other readers of server.properties. */
#pragma once

#include "format/properties.h"

#include <kwarden/probe.h>

void config_apply_overrides(const struct config_job *job, struct properties *config);
