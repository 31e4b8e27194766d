/* Tensors of known values, to tell whether data arrives as it was sent. */
#ifndef EXAMPLES_DEVICES_PATTERN_H
#define EXAMPLES_DEVICES_PATTERN_H

#include <dpar/dpar.h>

#define PATTERN_ELEMENTS (1 << 22)
#define PATTERN_BYTES (PATTERN_ELEMENTS * sizeof(float))

/* The pattern times `factor`. Its values are small whole numbers, so their sums are exact. */
dp_status create_pattern(dp_device device, int64_t factor, dp_tensor **tensor);

/* Fails, with a message in dp_last_error, unless the tensor holds the pattern times `factor`. */
dp_status verify_pattern(const dp_tensor *tensor, int64_t factor);

#endif
