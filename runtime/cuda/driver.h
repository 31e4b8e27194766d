/* What only CUDA's driver can do: work on a caller's thread without changing its context. */
#ifndef DP_CUDA_DRIVER_H
#define DP_CUDA_DRIVER_H

#include <dpar/device.h>
#include <stdbool.h>

/* Notes the context of a thread that has just been bound to the device. */
dp_status dp_cuda_note_context(dp_device device);

/* Makes that context current, and then puts back whichever the thread had, or none. */
dp_status dp_cuda_push_context(dp_device device);
void dp_cuda_pop_context(void);

/* Of a bound thread's context. No other context of the process ever has it. */
bool dp_cuda_context_id(uint64_t *id);

/* The GPU through which managed memory was allocated. It makes no context. */
dp_status dp_cuda_find_managed(const void *pointer, dp_device *device);

#endif
