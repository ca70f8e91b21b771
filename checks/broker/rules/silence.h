/* Why a broker that holds its locks does not answer, as far as the host shows it. */
#pragma once

#include <kwarden/broker.h>

struct silence {
    const char *signs;  /* Sentences, each after a blank. Empty if the host shows nothing. */
    const char *remedy; /* For the first of them, or NULL. */
};

struct silence silence_explain(const struct broker_fact *fact, const struct snapshot *snapshot, struct pool *pool);
