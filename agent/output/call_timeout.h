/* A limit on a call that writes to a local service, and that has no way not to block. */
#pragma once

/* Until call_timeout_end(), a system call that blocks for that long fails with EINTR. */
void call_timeout_begin(unsigned ms);
void call_timeout_end(void);
