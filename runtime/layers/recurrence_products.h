/* A recurrent layer's products, which are those of two linear layers. */
#ifndef DP_LAYERS_RECURRENCE_PRODUCTS_H
#define DP_LAYERS_RECURRENCE_PRODUCTS_H

#include "runtime/backend/kernels/recurrence.h"

/* A product and a kernel at each step, on any device. */
extern const dp_recurrence_route dp_stepwise_route;

/* The products over all the steps at once, which a route that is not whole leaves out: the one
 * before its forward, and those after its backward. They use the route's scratch. The first also
 * clears the recurrent bias of a layer that has none. */
dp_status dp_project_steps(const dp_queue *queue, const dp_recurrence_args *args);
dp_status dp_finish_recurrent_gradients(const dp_queue *queue, const dp_recurrence_args *args);
size_t dp_recurrent_products_scratch(const dp_queue *queue, const dp_recurrence_args *args,
                                     bool backward);

#endif
