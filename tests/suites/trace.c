/* A trace has each device's tracks, and a span for each upload, segment and collective. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char saved[1 << 16];

static void save_and_read(rig run) {
    char path[] = "/tmp/dpar-trace-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "r");
    ASSERT_OK(dp_trace_save(run.parallel, path));
    saved[fread(saved, 1, sizeof saved - 1, file)] = '\0';
    ASSERT_EQUAL(fclose(file), 0);
    ASSERT_EQUAL(unlink(path), 0);
}

static int occurrences(const char *part) {
    int count = 0;
    for (const char *at = strstr(saved, part); at != NULL; at = strstr(at + 1, part)) {
        count++;
    }
    return count;
}

TEST(every_bucket_is_a_span_and_tracing_changes_no_result) {
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = devices(several()), .bucket_bytes = 1);
    rig run = start_with(mlp(), options);
    rig single = start(mlp(), 1);
    use_plain_sgd(&run, 0.1);
    use_plain_sgd(&single, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.keep_gradients = 1));
    use_trainer(&single, NULL);
    ASSERT_OK(dp_trace_start(run.parallel, NULL));
    for (uint64_t step = 0; step < 3; step++) {
        train_on(run, mlp_batch(step, 8));
        train_on(single, mlp_batch(step, 8));
    }
    ASSERT_FAILS(dp_trace_save(run.parallel, "/no/such/folder/trace.json"), DP_ERROR_FILE,
                 "/no/such/folder");
    save_and_read(run);
    ASSERT_EQUAL(occurrences("thread_name"), 3 * several());
    ASSERT_EQUAL(occurrences("\"upload\""), 3 * several());
    ASSERT_EQUAL(occurrences("\"all-reduce\""), 3 * 2 * several());
    ASSERT_EQUAL(occurrences("\"gate and update\""), 3 * several());
    ASSERT_EQUAL(occurrences(":-"), 0);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module), ROUNDING);
    ASSERT_FAILS(dp_trace_save(run.parallel, "unused.json"), DP_ERROR_STATE, "dp_trace_start");

    ASSERT_OK(dp_trace_start(run.parallel, DP_TRACE_OPTIONS(.spans = 2)));
    train_on(run, mlp_batch(4, 8));
    save_and_read(run);
    ASSERT_EQUAL(occurrences("\"dur\""), 2 * several());
}
