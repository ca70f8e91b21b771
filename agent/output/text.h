/* The report and the catalogue for people, on stdout. */
#pragma once

#include "output/terminal.h"

#include <kwarden/report.h>

void text_print_report(const struct report *report);

/* The parts, for a report that is not about the next start. */
void text_print_status(const char *lead, enum status status);
void text_print_findings(const struct report *report);
enum tint text_tint_of(enum status status);

void text_print_catalogue(void);
void text_print_catalogue_entry(const struct catalogue_entry *entry);
