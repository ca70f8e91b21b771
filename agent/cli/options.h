/* The command line after the command's name. */
#pragma once

#include "cli/settings.h"
#include "host/target.h"

struct options {
    struct settings settings; /* kwarden.conf, with the options on top. */
    ARRAY(char *) overrides;
    ARRAY(char *) arguments;
    bool json, help;
};

/* Returns false, having said why, for a command line that cannot be understood. Wrong settings are no such case. */
bool options_parse(int argc, char **argv, struct options *out);

/* Prints the errors in the settings, and returns whether there were none. */
bool options_report_errors(const struct options *options);

/* The broker that the options and the one argument name. Returns false, having said why, if there is none. */
bool options_target(struct options *options, struct target *out);

void options_done(struct options *options);
