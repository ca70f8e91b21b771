/* A repair's plan, with the source of each value, and what became of it. */
#pragma once

#include "act/repair.h"

void plan_print_text(const struct snapshot *snapshot, const struct repair_plan *plan);

/* `writes` is NULL unless the plan was applied. */
void plan_print_json(const struct snapshot *snapshot, const struct repair_plan *plan, const struct meta_writes *writes);

void writes_print_text(const struct meta_writes *writes);
json_t *json_of_write(const struct meta_write *write);
