/* A thread that calls cudaMalloc and cudaFree in a loop, as another library's allocator may. */
#ifndef DPAR_TESTS_FAULTS_CHURN_H
#define DPAR_TESTS_FAULTS_CHURN_H

#include "tests/support/support.h"

typedef struct churn churn;

/* It has made a round on return, and stops when the test ends. */
churn *start_churn(dp_device device);

/* Returns how many more rounds it has made, or -1 if a call failed. */
int64_t stop_churn(churn *self);

#endif
