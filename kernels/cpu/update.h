/* The update of a run of elements, which the product kernels use on their tiles too. */
#ifndef DP_KERNELS_CPU_UPDATE_H
#define DP_KERNELS_CPU_UPDATE_H

#include "runtime/backend/kernels/update.h"

/* Updates `count` elements from `offset` on. gradients[0] belongs to the first of them. */
void dp_cpu_update_run(const dp_update_target *target, int64_t offset, const float *gradients,
                       int64_t count);

#endif
