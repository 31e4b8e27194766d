/* Gathering scattered rows of a host array, which may be a mapped file larger than memory. */
#ifndef DP_IO_GATHER_H
#define DP_IO_GATHER_H

#include "runtime/backend/kernels/pick.h"

/* As the pick kernel, with `queue`'s threads. With `reads_ahead` it first asks the system for all
 * the rows, so that the disk reads them together and not one fault at a time. That costs a system
 * call a row, which long rows pay in any case. */
void dp_gather_rows(const dp_queue *queue, const dp_pick_args *rows, bool reads_ahead);

/* A count that rises whenever this process reads from storage. */
int64_t dp_storage_reads(void);

#endif
