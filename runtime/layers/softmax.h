/* Softmax over the last dimension, as a step for a composer. */
#ifndef DP_LAYERS_SOFTMAX_H
#define DP_LAYERS_SOFTMAX_H

#include "runtime/layers/composer.h"

dp_value dp_compose_softmax(dp_composer *with, dp_value x, bool logarithm);

#endif
