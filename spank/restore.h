/* With no monitor, nothing would see a kill. So a lowered job first gets its typed request back. */
#ifndef MM_SPANK_RESTORE_H
#define MM_SPANK_RESTORE_H

#include "ipc/protocol.h"

/* Before the tasks run, for a step that cannot be measured. True if the job was requeued for that.
 */
bool mm_restore_request(const struct mm_message *start);

#endif
