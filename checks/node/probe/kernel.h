/* The way into the journal, for all who read the kernel's messages. */
#pragma once

#include <systemd/sd-journal.h>

/* Only those of this boot follow. The caller closes the journal, also after a failure. */
int journal_open_at_newest_kernel_message(sd_journal **out);

/* A negative errno if the system's journal is there, and this user may not read it. */
int journal_check_access(void);
