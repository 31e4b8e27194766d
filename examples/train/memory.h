/* How much memory this process may use. */
#ifndef EXAMPLES_TRAIN_MEMORY_H
#define EXAMPLES_TRAIN_MEMORY_H

#include <stdint.h>

/* In bytes: the least of the machine's, the control groups' limits, and what the process's own
 * leave. */
int64_t memory_limit(void);

#endif
