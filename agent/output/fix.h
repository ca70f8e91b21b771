/* What `fix` and `move` plan and do, on stdout. Text appears as it happens, and JSON at the end. */
#pragma once

#include <kwarden/fix_plan.h>
#include <kwarden/room.h>

#include <jansson.h>

enum step_state {
    STEP_PLANNED,
    STEP_DONE,
    STEP_FAILED,
    STEP_HELD_BACK,
};

struct fix_output {
    bool is_json;
    unsigned count;
    const struct finding *latest_reason; /* Of the planned step before. */
    json_t *steps, *rooms, *remaining;
};

struct step_news {
    enum step_state state;
    const char *reason; /* Why it has failed, or is held back. */
    const char *kept;   /* Where the first thing is that it has set aside, or NULL. */
    uint32_t kept_count;
};

void fix_output_init(struct fix_output *output, bool is_json);
void fix_output_step(struct fix_output *output, const struct snapshot *snapshot, const struct fix_step *step,
                     struct step_news news);

/* How long the room that was made on that dir's filesystem will last. */
void fix_output_room(struct fix_output *output, const struct snapshot *snapshot, size_t dir,
                     const struct growth_fact *growth);
void fix_output_remaining(struct fix_output *output, const struct finding *finding);

/* `report` is the latest look, and `last_words` the summary. */
void fix_output_end(struct fix_output *output, const struct report *report, enum status status, const char *last_words);
void fix_output_done(struct fix_output *output);
