/* Finding a parameter by its name, in constant time. These need the module's lock. */
#ifndef DP_MODULE_NAMES_H
#define DP_MODULE_NAMES_H

#include "runtime/module/graph.h"

/* The parameter's index, or -1. */
int32_t dp_parameter_index(const dp_module *module, const char *name);

/* Makes room in the index for one more parameter, so that adding it cannot fail. */
dp_status dp_reserve_name(dp_module *module);
void dp_add_name(dp_module *module, int32_t parameter);

#endif
