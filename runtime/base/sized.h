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

/* Refuses an option outside 0 to `largest`. */
dp_status dp_check_range(const char *name, int64_t value, int64_t largest);
#define DP_CHECK_RANGE(options, field, largest) dp_check_range(#field, (options)->field, (largest))

/* Beyond a year is as good as never, and cannot overflow. */
#define DP_LONGEST_TIMEOUT_MS (INT64_C(365) * 24 * 3600 * 1000)

/* The milliseconds that a timeout option stands for. */
int64_t dp_timeout_or_default(int64_t milliseconds);

#endif
