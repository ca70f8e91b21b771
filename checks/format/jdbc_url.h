/* The database that a JDBC URL names. */
#pragma once

#include <kwarden/cluster_facts.h>

#define MAX_DATABASE_HOSTS 4

struct jdbc_url {
    bool is_postgresql;
    size_t count; /* 0 for a form that is not known. */
    struct link_fact hosts[MAX_DATABASE_HOSTS];
};

void jdbc_url_parse(const char *url, struct jdbc_url *out);
