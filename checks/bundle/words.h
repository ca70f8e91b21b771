/* Which words a bundle may show, and which names stand for a secret. */
#pragma once

#include <kwarden/redact.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ALNUM LOWER UPPER DIGITS
#define BLANKS " \t"

bool text_has_only(const char *text, const char *characters);

/* Whether a space-padded list, such as " a b ", has the word in any case. */
bool list_has(const char *list, struct span word);

/* Whether it is a word of Kafka's messages, or is made of such words, as LogLoader is. */
bool word_is_plain(struct span word);

/* Such as org.apache.kafka.common.KafkaException. */
bool is_class_name(struct span text);

/* The last word of a name such as ssl.key.password or storedKey, without what may follow it. */
struct span last_word(struct span name);

/* Whether a value under this name is surely a secret. It is hidden under most other names too. */
bool name_is_secret(const char *name);

/* Whether it has only plain words, numbers, and names that the bundle shows anyway. */
bool is_harmless(const struct redactor *redactor, struct span text);

/* Notes a value that is hidden, and the secrets within it, so that they are blanked everywhere else too. */
void learn_hidden(struct redactor *redactor, const char *name, const char *value);

/* The value of a setting of Kafka's as it may be shown, or NULL. */
const char *shown_setting(struct redactor *redactor, const char *key, const char *value);

/* A URL without its user, path and query, or NULL. */
const char *shown_url(struct redactor *redactor, const char *url);

/* Returns the next line without its end, and moves `*rest` on. NULL at the end. The line belongs to `line`. */
char *next_line(struct span *rest, struct buffer *line);
