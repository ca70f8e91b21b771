/* report.json in the run dir: the daemon's latest report. */
#pragma once

#include "worker/job.h"

#define REPORT_FILE "report.json"

struct run_dir_facts {
    struct job_result job;
    bool has_daemon;
};

enum { FACT_HAS_DAEMON = FIRST_OWN_FACT };

extern const struct fact_table run_dir_table;

/* The job's text is the file. One that is missing is ENOENT. */
struct job report_file_read_job(const char *run_dir, struct run_dir_facts *out);
