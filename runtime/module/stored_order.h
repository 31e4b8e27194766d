/* Once a module is sealed, a weight is stored as its layers read it: on the host, on the devices,
 * and in its gradient and moments. That is channels-last if some layer takes it so, and transposed
 * if nothing reads it but through a transposition, and a linear layer does. Callers and files
 * always see it row-major. */
#ifndef DP_MODULE_STORED_ORDER_H
#define DP_MODULE_STORED_ORDER_H

#include "runtime/module/graph.h"

/* Marks those weights, and reorders their values. After a failure nothing has changed. */
dp_status dp_choose_stored_orders(dp_module *module);

/* Whether the node transposes a weight that is stored so. In a plan it is that weight itself. */
bool dp_is_stored_transposition(const dp_module *module, const dp_node *node);

/* These copy all of a parameter's elements between arrays that do not overlap. */
void dp_copy_to_stored(const dp_module *module, int32_t parameter, const float *from, float *to);
void dp_copy_from_stored(const dp_module *module, int32_t parameter, const float *from, float *to);

/* The same in place. They may need memory. */
dp_status dp_reorder_to_stored(const dp_module *module, int32_t parameter, float *values);
dp_status dp_reorder_from_stored(const dp_module *module, int32_t parameter, float *values);

#endif
