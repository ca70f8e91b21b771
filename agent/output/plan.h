/* A repair's plan, with the source of each value, and what became of it. */
#pragma once

#include <kwarden/repair.h>

void plan_print_text(const struct snapshot *snapshot, const struct repair_plan *plan);

/* `writes` has one for each step, or is NULL if the plan was not applied. */
void plan_print_json(const struct snapshot *snapshot, const struct repair_plan *plan, const struct meta_write *writes);

void writes_print_text(const struct meta_write *writes, size_t count);
json_t *json_of_write(const struct meta_write *write);
