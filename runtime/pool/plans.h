/* Building a worker's plans, on its thread. */
#ifndef DP_POOL_PLANS_H
#define DP_POOL_PLANS_H

#include "runtime/pool/batch.h"

/* Plans and reserves for each size of batch, at the longest lengths. Binding them needs weights. */
dp_status dp_open_pool_plans(dp_pool_worker *worker);
dp_status dp_bind_pool_plans(dp_pool_worker *worker);
void dp_close_pool_plans(dp_pool_worker *worker);

/* Gives a plan to a batch that has none. Nothing may be in flight. */
dp_status dp_plan_batch(dp_pool_batch *batch);

/* Around work that may wait for a whole GPU; see dp_gpu_order_acquire. Leaving passes `status` on.
 */
void dp_enter_gpu_order(dp_pool_worker *worker);
dp_status dp_leave_gpu_order(const dp_pool_worker *worker, dp_status status);

#endif
