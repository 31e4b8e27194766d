/* For tests that train a weight beside a twin that is stored in another order. */
#ifndef DPAR_TESTS_SUPPORT_STORED_ORDERS_H
#define DPAR_TESTS_SUPPORT_STORED_ORDERS_H

#include "tests/support/support.h"

/* AdamW on the squared error of a module with one input. */
rig start_regression(dp_module *net, int replicas);
void regress_between(rig run, int first_step, int end_step);

/* Trains `saved` and loads its checkpoint into `resumed`. Both must then go on alike. */
void assert_resumes_in_twin(rig saved, rig resumed);

#endif
