/* The report and the catalogue for people, on stdout. */
#pragma once

#include <kwarden/report.h>

void text_print_report(const struct report *report);
void text_print_catalogue(void);
void text_print_catalogue_entry(const struct catalogue_entry *entry);
