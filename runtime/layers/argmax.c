/* The smallest position at which a value equals its maximum. As in PyTorch, a NaN is the largest.
 */
#include "runtime/layers/arithmetic.h"
#include "runtime/layers/constant.h"
#include "runtime/layers/reduce.h"
#include "runtime/layers/strided.h"
#include "runtime/layers/whole_batch.h"

#include <dpar/math.h>

dp_value dp_argmax(dp_module *module, dp_value x, int32_t dimension) {
    dp_composer with = dp_compose(module, __func__);
    const dp_shape shape = dp_typed_shape(&with, x, DP_F32);
    dimension = dp_find_dimension(&with, shape, dimension, "reduced");
    dp_value positions = shape.dims[dimension] == DP_WHOLE_BATCH
                             ? dp_compose_whole_batch(&with, dp_compose_row_numbers(&with))
                             : dp_compose_positions(&with, shape.dims[dimension]);
    positions = dp_compose_floats(&with, positions);
    /* Shapes line up at their ends. */
    for (int32_t i = dimension + 1; i < shape.rank; i++) {
        positions = dp_compose_unsqueeze(&with, positions);
    }
    dp_value largest = dp_compose_reduction(&with, DP_REDUCE_MAX, x, 1U << dimension);
    dp_value wins = dp_compose_binary(&with, DP_BINARY_EQUAL, x, largest);
    wins = dp_compose_add(&with, wins, dp_compose_binary(&with, DP_BINARY_NOT_EQUAL, x, x));
    positions = dp_compose_where(&with, wins, positions, dp_compose_scalar(&with, INFINITY));
    dp_value first = dp_compose_reduction(&with, DP_REDUCE_MIN, positions, 1U << dimension);
    first = dp_compose_squeeze(&with, first, 1U << dimension);
    return dp_composed(&with, dp_compose_cast(&with, first, DP_I64));
}
