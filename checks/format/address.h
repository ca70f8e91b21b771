/* One entry of bootstrap.servers, controller.quorum.voters or zookeeper.connect. */
#pragma once

#include <kwarden/cluster_facts.h>

/* Takes [ID@][PROTOCOL://]HOST[:PORT]. A `default_port` of 0 demands a port. Sets the host, the port and the id. */
bool address_parse(struct span text, int32_t default_port, struct link_fact *out);
