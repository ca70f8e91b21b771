/* What Kafka and its JVM say when they die, and which finding that is. */
#pragma once

#include <kwarden/death.h>

/* Kafka's last words often name no cause. They then tell where else in the log to look. */
enum scope {
    IN_LAST_WORDS,       /* Only in the fatal errors themselves. */
    BEFORE_DIR_FAILURE,  /* Also in the errors before them, if Kafka gave up over a failed log dir. */
    BEFORE_REGISTRATION, /* Only if it gave up waiting for the controllers, and then in lines of any level. */
    IN_ANY_ERROR,        /* Also in the errors before any kind of end. */
};

struct death_signature {
    enum finding_id id;
    enum clue_weight weight;
    enum scope scope;
    const char *const *texts; /* One of them. NULL for the kafka_errors of the catalogue. */
    const char *only_with;    /* The same entry must have this too, perhaps in a frame. May be NULL. */
};

/* The best first. */
extern const struct death_signature death_signatures[];
extern const size_t death_signature_count;
