/* A CPU model, y = x + "bias" for rows of one element, whose inputs can hold up or fail its run. */
#ifndef DPAR_TESTS_SERVING_TURNSTILE_H
#define DPAR_TESTS_SERVING_TURNSTILE_H

#include "tests/serving/support/service.h"

#define BLOCKING (-1) /* waits until the turnstile opens */
#define POISON (-2)   /* makes the operation fail */
#define POISON_TEXT "a poisoned row"

/* The turnstile starts closed. */
dp_module *turnstile_model(void);
dp_value turnstile(dp_module *net, dp_value x); /* its operation alone */
void open_turnstile(void);
int runs_blocked(void);

dp_tensor *row_of(float value);

/* Returns once a blocking request is running on that device. */
dp_request *block_device(dp_pool *pool, int32_t index);

#endif
