/*
 * The line of server.properties as it should be, for a finding's `correction`. A finding gets none where the line
 * would be a guess, could hold a secret, would not be read back as it is meant, or would lose to an --override.
 */
#pragma once

#include "node/rules/judge.h"

/* All findings about one key show the same line, so that none takes back what another has mended. */
void correct_setting(struct judge *judge, struct finding *finding, enum setting_key key, const char *value);

/* These change the list of log dirs, and also drop its empty and repeated items. A NULL `text` removes `old`. */
void correct_dir_list(struct judge *judge, struct finding *finding);
void correct_by_replacing_dir(struct judge *judge, struct finding *finding, const char *old, const char *text);
void correct_by_adding_dir(struct judge *judge, struct finding *finding, const char *text, bool is_first);

/* Names the dir that has the metadata log, if exactly one has. */
void correct_metadata_dir(struct judge *judge, struct finding *finding);

/* For an inline comment or a broken continuation. */
void correct_slip(struct judge *judge, struct finding *finding, const struct config_note_fact *note);

/* For a key that Kafka refuses, by kwarden's rules or by its own word. */
void correct_refused_key(struct judge *judge, struct finding *finding, const char *key);
