/* Structs that start with their size, so that programs and the library may differ in age. */
#ifndef DP_BASE_SIZED_H
#define DP_BASE_SIZED_H

#include "runtime/base/error.h"

/* Copies the caller's struct, which may be NULL, into ours. Fields that it lacks become zero, and
 * fields that we lack must be zero. */
dp_status dp_read_sized(const void *theirs, void *ours, size_t our_size);
#define DP_READ_OPTIONS(theirs, ours) dp_read_sized((theirs), &(ours), sizeof(ours))

/* Fills as much of the caller's struct as it has room for. */
dp_status dp_write_sized(void *theirs, const void *ours, size_t our_size);
#define DP_WRITE_INFO(theirs, ours) dp_write_sized((theirs), &(ours), sizeof(ours))

#endif
