/* The Snake activation, x + sin²(ax) / a, with a frequency `a` that each feature learns. */
#ifndef EXAMPLES_CUSTOM_OP_SNAKE_H
#define EXAMPLES_CUSTOM_OP_SNAKE_H

#include <dpar/dpar.h>

/* A builder function for x [rows, features]. It declares the frequencies as the parameter `name`.
 */
dp_value snake(dp_module *net, const char *name, dp_value x);

#endif
