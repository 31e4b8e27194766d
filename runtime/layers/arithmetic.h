/* Element-wise steps for a composer. */
#ifndef DP_LAYERS_ARITHMETIC_H
#define DP_LAYERS_ARITHMETIC_H

#include "runtime/layers/composer.h"

dp_value dp_compose_scalar(dp_composer *with, double value);
dp_value dp_compose_add(dp_composer *with, dp_value a, dp_value b);
dp_value dp_compose_multiply(dp_composer *with, dp_value a, dp_value b);
dp_value dp_compose_unary(dp_composer *with, dp_unary_function function, dp_value x);
dp_value dp_compose_binary(dp_composer *with, dp_binary_function function, dp_value a, dp_value b);
dp_value dp_compose_cast(dp_composer *with, dp_value x, dp_dtype dtype);

/* Casts only integers. */
dp_value dp_compose_floats(dp_composer *with, dp_value x);

dp_value dp_compose_where(dp_composer *with, dp_value condition, dp_value a, dp_value b);

#endif
