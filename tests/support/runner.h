/* Declaring tests. They register themselves, so none can be left out by mistake.
 *
 * On `cpu` each test runs in a process of its own. On GPUs a suite shares one process, since a
 * context is costly. CK_FORK=yes or no overrides that, and CK_RUN_CASE=NAME runs one test. */
#ifndef DPAR_TESTS_RUNNER_H
#define DPAR_TESTS_RUNNER_H

#include "tests/support/placement.h"

#include <check.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* TEST_EACH(name, count) { ... } runs with `iteration` from 0 to count - 1. The count may depend on
 * the placement, but must not call the library: the runner forks after reading it. */
#define TEST_EACH(name, count)                                                                     \
    static void name(int iteration);                                                               \
    static int name##_iterations(void) {                                                           \
        return (count);                                                                            \
    }                                                                                              \
    __attribute__((constructor)) static void name##_register(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        register_test(&test, name##_iterations);                                                   \
    }                                                                                              \
    static void name(int iteration __attribute__((unused)))

#define TEST(name) TEST_EACH(name, 1)

/* A test that exists only on some placements, as in TEST_IF(name, on_gpus()). */
#define TEST_IF(name, condition) TEST_EACH(name, (condition) ? 1 : 0)

/* Runs with `replicas` from 1 to 4 or, on `multi_gpu`, once with every GPU. */
#define TEST_REPLICAS(name)                                                                        \
    static void name##_with(int replicas);                                                         \
    TEST_EACH(name, by_placement(4, 4, 1)) {                                                       \
        name##_with(on_multi_gpu() ? several() : iteration + 1);                                   \
    }                                                                                              \
    static void name##_with(int replicas)

/* Has CTest report the whole suite as skipped, so the test must be the only one on its placement.
 * Fails if DPAR_REQUIRE_GPUS forbids skipping. */
void skip_for_want_of(const char *missing);

/* For a suite that has nothing to run on a GPU without cuDNN. */
#define SKIP_WITHOUT_CUDNN                                                                         \
    TEST_IF(needs_cudnn, !can_convolve()) {                                                        \
        skip_for_want_of("cuDNN");                                                                 \
    }

void register_test(const TTest *test, int (*iterations)(void));

/* Runs the registered tests on the placement that argv names, and returns the exit status. */
int run_suite(int argc, char **argv);

/* By this process so far, counting each iteration. */
int tests_begun(void);

#endif
