/* The commands. Each returns the exit status. */
#pragma once

#include "cli/options.h"

int command_check(struct options *options);
int command_gate(struct options *options);
int command_run(struct options *options);
int command_status(struct options *options);
int command_mute(struct options *options);
int command_explain(struct options *options);
int command_meta_show(struct options *options);
int command_meta_repair(struct options *options);
int command_meta_write(struct options *options);
int command_accept(struct options *options);
int command_setup(struct options *options);
int command_bypass(struct options *options);
int command_note_stop(struct options *options);
int command_cluster(struct options *options);
int command_can_stop(struct options *options);
int command_fleet(struct options *options);
int command_connect(struct options *options);
int command_verify(struct options *options);

/* From here on, a crash of this process lets the start through. */
void gate_guard(void);

/* What the gate returns when it could not look at all. */
int gate_give_up(void);
