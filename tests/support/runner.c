#include "tests/support/runner.h"

#include "tests/support/assertions.h"
#include "tests/support/owned.h"
#include "tests/support/placement.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_TESTS = 256, TEST_TIMEOUT_SECONDS = 120, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static struct {
    const TTest *test;
    int (*iterations)(void);
} tests[MAX_TESTS];
static int test_count;

void register_test(const TTest *test, int (*iterations)(void)) {
    if (test_count == MAX_TESTS) {
        (void)fprintf(stderr, "a suite may have at most %d tests\n", MAX_TESTS);
        abort();
    }
    tests[test_count].test = test;
    tests[test_count].iterations = iterations;
    test_count++;
}

static int begun;

int tests_begun(void) {
    return begun;
}

/* In a shared process, a test that failed never reached its own teardown. */
static void start_afresh(void) {
    begun++;
    release_owned();
    set_context("%s", "");
}

static void add_tests(Suite *suite) {
    for (int i = 0; i < test_count; i++) {
        int iterations = tests[i].iterations();
        if (iterations > 0) {
            TCase *test_case = tcase_create(tests[i].test->name);
            tcase_set_timeout(test_case, TEST_TIMEOUT_SECONDS);
            tcase_add_checked_fixture(test_case, start_afresh, release_owned);
            tcase_add_loop_test(test_case, tests[i].test, 0, iterations);
            suite_add_tcase(suite, test_case);
        }
    }
}

/* DPAR_REQUIRE_GPUS=1 forbids every skip. A larger number also demands that many GPUs. */
static long required_gpus(void) {
    const char *text = getenv("DPAR_REQUIRE_GPUS");
    if (text == NULL || text[0] == '\0') {
        return 0;
    }
    char *end = NULL;
    long count = strtol(text, &end, 10);
    return *end == '\0' && count >= 0 ? count : 1;
}

void skip_for_want_of(const char *missing) {
    if (required_gpus() > 0) {
        FAIL("DPAR_REQUIRE_GPUS forbids skipping, but this needs %s", missing);
    }
    printf("Skipped: this needs %s\n", missing);
    (void)fflush(stdout);
}

static int check_gpus(bool will_fork) {
    long required = required_gpus();
    const char *obstacle = find_gpus(will_fork);
    if (obstacle != NULL && required == 0) {
        printf("Skipped: %s\n", obstacle);
        return EXIT_SKIPPED;
    }
    if (obstacle != NULL) {
        printf("DPAR_REQUIRE_GPUS forbids skipping: %s\n", obstacle);
        return EXIT_FAILURE;
    }
    if (gpu_count() < required) {
        printf("DPAR_REQUIRE_GPUS asks for %ld GPUs, and %d can be used\n", required, gpu_count());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int run_tests(SRunner *runner) {
    srunner_run_all(runner, CK_ENV);
    release_owned();
    if (srunner_ntests_run(runner) == 0) {
        printf("No test applies to this placement\n");
        return EXIT_FAILURE;
    }
    return srunner_ntests_failed(runner) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_suite(int argc, char **argv) {
    if (argc > 2 || !choose_placement(argc == 2 ? argv[1] : "cpu")) {
        (void)fprintf(stderr, "usage: %s [cpu|gpu|multi_gpu]\n", argv[0]);
        return EXIT_USAGE;
    }
    (void)setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    (void)setenv("NCCL_IB_DISABLE", "1", 1);
    (void)setenv("CK_FORK", on_gpus() ? "no" : "yes", 0);

    Suite *suite = suite_create(argv[0]);
    SRunner *runner = srunner_create(suite);
    int status = on_gpus() ? check_gpus(srunner_fork_status(runner) == CK_FORK) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS) {
        add_tests(suite);
        status = run_tests(runner);
    }
    srunner_free(runner);
    return status;
}
