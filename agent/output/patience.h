/* A limit on a call that writes to a local service, and that has no way not to block. */
#pragma once

/* Until patience_end(), a system call that blocks for that long fails with EINTR. */
void patience_begin(unsigned ms);
void patience_end(void);
