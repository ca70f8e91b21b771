/*
 * Makes text fit to leave the host. Only what is known to be harmless is kept. Each value that is hidden is also
 * remembered, and blanked wherever else it turns up. No I/O.
 */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

#define REDACTED "***"

struct secret {
    const char *text;
    size_t size;
    bool is_sure; /* If not, it is only the value of a key that kwarden does not know. */
};

/* All zeros knows nothing yet. */
struct redactor {
    ARRAY(struct secret) secrets;
    void *names; /* A tsearch() tree of the words that the bundle shows anyway, such as topics and hosts. */
    struct pool pool;
};

/* These append what may be shown of a file, with each line in its old place, and learn the secrets in it. */
void redact_properties(struct redactor *redactor, struct span text, struct buffer *out);
void redact_unit(struct redactor *redactor, struct span text, struct buffer *out);
void redact_mounts(struct redactor *redactor, struct span text, struct buffer *out); /* Or fstab. */

/* For kwarden.conf. `is_key` says whether a name without its section is a setting. */
void redact_settings(struct redactor *redactor, struct span text, bool (*is_key)(const char *name), struct buffer *out);

/* One KEY=VALUE of Kafka's. */
void redact_override(struct redactor *redactor, const char *assignment, struct buffer *out);

/* One NAME=VALUE of an environment, or one word of a command. Its blanks and quotes are a part of it. */
void redact_variable(struct redactor *redactor, const char *assignment, struct buffer *out);

void redactor_add_secret(struct redactor *redactor, const char *secret);

/* The words of this text are in the bundle anyway, so the log may have them too. */
void redactor_allow(struct redactor *redactor, const char *text);

/* Once all secrets are known, and before the two below. */
void redactor_seal(struct redactor *redactor);

void redact_log(struct redactor *redactor, struct span text, struct buffer *out);

/* Appends the text with every known secret blanked. */
void redactor_blank(const struct redactor *redactor, struct span text, struct buffer *out);

void redactor_done(struct redactor *redactor);

/* Whether a file of this name in a log dir or a partition is small text that holds no record and no credential. */
bool is_small_file(const char *name);

/* Keeps the lines that fit that file's format: a damaged one may hold any other file's blocks. */
void redact_small_file(const char *name, struct span text, struct buffer *out);
