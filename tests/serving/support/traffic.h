/* Threads that call a pool while a trainer steps, and check every reply exactly.
 *
 * The model is y = x + a + b, and each step adds exactly 1 to every element of a and of b. So a
 * reply shows which request it answers and which version, or mixture, it was computed on. */
#ifndef DPAR_TESTS_SERVING_TRAFFIC_H
#define DPAR_TESTS_SERVING_TRAFFIC_H

#include "tests/serving/support/service.h"

enum { COUNTING_WIDTH = 64 };

typedef struct counter {
    rig run;
    dp_tensor *x;
    dp_tensor *targets;
    uint64_t first_version;
} counter;

counter start_counting(const char *device_list);
void count_steps(const counter *model, int steps); /* queues them */

/* The reply to a row of zeros has the values of the version that it names, which is returned. */
uint64_t version_served(const counter *model, dp_pool *pool, const dp_request_options *options);

typedef struct traffic {
    int threads;
    int requests; /* from each */
    int window;   /* how many each has out at once; at most 64, and it divides `requests` */
    dp_route route;
} traffic;

/* Fails the test if a reply is missing, torn, stale, another's or wrongly labelled. */
void send_traffic(const counter *model, dp_pool *pool, traffic load);

#endif
