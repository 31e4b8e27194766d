/* Groups too narrow for tensor cores are joined into wider ones, with zeros in the weight between
 * them. Multiplying those zeros costs less than cuDNN's kernels for narrow groups do. */
#include "kernels/cuda/conv2d_parts.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/conv2d_route.h"

enum { JOINED_CHANNELS = 32, WIDE_ENOUGH = 16 };

static dp_joined_groups joining_of(const dp_conv2d_shape *shape) {
    dp_joined_groups groups = {*shape, 1};
    int32_t width = shape->in / shape->groups;
    for (int32_t joined = 2; width < WIDE_ENOUGH && joined * width <= JOINED_CHANNELS; joined++) {
        groups.joined = shape->groups % joined == 0 ? joined : groups.joined;
    }
    return groups;
}

static bool accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    return (shape->type == DP_BF16 || queue->tf32) && joining_of(shape).joined > 1;
}

/* The scratch holds the joined weight or its gradient, and then cuDNN's own. */
static size_t weight_bytes(const dp_joined_groups *groups) {
    return dp_align((size_t)(dp_conv2d_weights(&groups->shape) * groups->joined) * sizeof(float));
}

static dp_conv2d_args inner_args(const dp_conv2d_args *args, const dp_joined_groups *groups) {
    dp_conv2d_args inner = *args;
    inner.shape.groups /= groups->joined;
    inner.weight = inner.dweight = args->scratch;
    inner.accumulate_dweight = false;
    inner.scratch = args->scratch != NULL ? (char *)args->scratch + weight_bytes(groups) : NULL;
    return inner;
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_joined_groups groups = joining_of(&request->args->shape);
    const dp_conv2d_args inner = inner_args(request->args, &groups);
    DP_TRY(dp_cudnn_route.prepare(
        queue, &(dp_conv2d_request){&inner, request->saved_bytes, request->scratch_bytes}));
    *request->scratch_bytes += weight_bytes(&groups);
    return DP_OK;
}

static dp_status with_joined_weight(const dp_queue *queue, const dp_conv2d_args *args,
                                    dp_conv2d_product product) {
    const dp_joined_groups groups = joining_of(&args->shape);
    const dp_conv2d_args inner = inner_args(args, &groups);
    DP_TRY(dp_cuda_join_groups(queue, &groups, args->weight, args->scratch));
    return product(queue, &inner);
}

static dp_status forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return with_joined_weight(queue, args, dp_cudnn_route.forward);
}

static dp_status input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return with_joined_weight(queue, args, dp_cudnn_input_gradient);
}

static dp_status weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_joined_groups groups = joining_of(&args->shape);
    const dp_conv2d_args inner = inner_args(args, &groups);
    DP_TRY(dp_cudnn_route.weight_gradient(queue, &inner));
    return dp_cuda_split_groups(queue, &groups, inner.dweight, args->dweight,
                                args->accumulate_dweight);
}

const dp_conv2d_route dp_joined_groups_route = {accepts, prepare, forward, input_gradient,
                                                .weight_gradient = weight_gradient};
