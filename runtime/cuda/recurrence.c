/* Chooses a recurrent layer's route. Small steps are bound by latency, and cuDNN takes two kernels
 * for each where ours takes one. */
#include "kernels/cuda/hopper/recurrence.h"
#include "kernels/cuda/small/recurrence.h"

#include "runtime/cuda/recurrence_cudnn.h"

const dp_recurrence_route *dp_cuda_recurrence_route(const dp_queue *queue,
                                                    const dp_recurrence_args *args) {
    const dp_recurrence_route *own = dp_hopper_recurrence_route(queue, args);
    own = own != NULL ? own : dp_small_recurrence_route(queue, args);
    return own != NULL ? own : dp_cudnn_recurrence_route(queue, args);
}
