/* Which rows a loader hands out, and when. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <stdlib.h>

static dp_loader *numbers(int64_t rows, const dp_loader_options *options) {
    floats values = filled(rows, 0);
    for (int64_t i = 0; i < rows; i++) {
        values.at[i] = (float)i;
    }
    rig run = start(mlp(), 1);
    dp_tensor *array = labels_of(values);
    dp_loader *loader = loader_for(run, &array, 1, options);
    release(array);
    stop(&run);
    return loader;
}

static floats rest_of_epoch(dp_loader *loader) {
    floats rows = filled(0, 0);
    for (bool ended = false; !ended;) {
        const dp_batch next = next_batch(loader);
        rows = joined(rows, values_of(next.tensors[0]));
        ended = next.ends_epoch != 0;
    }
    return rows;
}

TEST(a_short_last_batch_is_kept_or_dropped) {
    dp_loader *kept = numbers(5, DP_LOADER_OPTIONS(.batch_rows = 2, .in_order = 1));
    ASSERT_EQUAL(loader_info(kept).batches, 3);
    for (int i = 0; i < 9; i++) {
        const dp_batch next = next_batch(kept);
        ASSERT_EQUAL(next.rows, i % 3 == 2 ? 1 : 2);
        ASSERT_EQUAL(next.indices[0], i % 3 * 2);
        ASSERT_EQUAL(next.epoch, i / 3);
        ASSERT_EQUAL(next.ends_epoch, i % 3 == 2);
        ASSERT_EQUAL(loader_info(kept).epoch, (i + 1) / 3);
    }
    dp_loader *dropped =
        numbers(5, DP_LOADER_OPTIONS(.batch_rows = 2, .in_order = 1, .drop_last = 1));
    ASSERT_EQUAL(loader_info(dropped).batches, 2);
    ASSERT_SAME_BITS(rest_of_epoch(dropped), FLOATS(0, 1, 2, 3));
    ASSERT_SAME_BITS(rest_of_epoch(dropped), FLOATS(0, 1, 2, 3));
    ASSERT_EQUAL(next_batch(numbers(5, DP_LOADER_OPTIONS(.batch_rows = INT64_MAX))).rows, 5);
    ASSERT_EQUAL(next_batch(numbers(50, NULL)).rows, 32);
}

TEST(each_epoch_has_every_row_once_in_an_order_that_only_the_seed_decides) {
    enum { ROWS = 500 };
    dp_loader *loader = numbers(ROWS, DP_LOADER_OPTIONS(.batch_rows = 3, .seed = 7));
    dp_loader *coarse = numbers(ROWS, DP_LOADER_OPTIONS(.batch_rows = 128, .seed = 7));
    floats other = rest_of_epoch(numbers(ROWS, DP_LOADER_OPTIONS(.seed = 8)));
    for (int epoch = 0; epoch < 3; epoch++) {
        const floats order = rest_of_epoch(loader);
        const floats seen = filled(ROWS, 0);
        for (int64_t i = 0; i < order.count; i++) {
            seen.at[(int)order.at[i]]++;
        }
        ASSERT_ALL(seen, 1);
        ASSERT_SAME_BITS(rest_of_epoch(coarse), order);
        ASSERT(!same_bits(order, other));
        other = order;
    }
}

TEST(all_orders_are_equally_likely) {
    enum { EPOCHS = 3000, ORDERS = 6, FOUR_DEVIATIONS = 82 };
    dp_loader *loader = numbers(3, NULL);
    int counts[3][3] = {{0}};
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        const int64_t *order = next_batch(loader).indices;
        counts[order[0]][order[1]]++;
    }
    for (int first = 0; first < 3; first++) {
        ASSERT(abs(counts[first][(first + 1) % 3] - EPOCHS / ORDERS) < FOUR_DEVIATIONS);
        ASSERT(abs(counts[first][(first + 2) % 3] - EPOCHS / ORDERS) < FOUR_DEVIATIONS);
    }
}

TEST(seeking_goes_to_any_row_of_any_epoch) {
    enum { ROWS = 200, EPOCHS = 3 };
    dp_loader *loader = numbers(ROWS, DP_LOADER_OPTIONS(.batch_rows = 2, .seed = 1));
    floats orders[EPOCHS];
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        orders[epoch] = rest_of_epoch(loader);
    }
    rng random = {1};
    for (int i = 0; i < 40; i++) {
        const int epoch = random_between(&random, 0, EPOCHS - 1);
        const int row = random_between(&random, 0, ROWS - 1);
        (void)next_batch(loader);
        ASSERT_OK(dp_loader_seek(loader, epoch, row));
        ASSERT_EQUAL(loader_info(loader).row, row);
        ASSERT_SAME_BITS(rest_of_epoch(loader), part_of(orders[epoch], row, ROWS - row));
    }
    ASSERT_OK(dp_loader_seek(loader, 0, ROWS));
    ASSERT_REFUSED(dp_loader_seek(loader, 0, ROWS + 1), "`row`", "201");
    ASSERT_REFUSED(dp_loader_seek(loader, -1, 0), "`epoch`");
    ASSERT_SAME_BITS(rest_of_epoch(loader), orders[1]);
}

TEST(parts_are_balanced_and_join_into_the_whole_batch) {
    enum { ROWS = 12, PARTS = 4 };
    static const int part_rows[2][PARTS] = {{3, 3, 2, 2}, {1, 1, 0, 0}};
    dp_loader *whole = numbers(ROWS, DP_LOADER_OPTIONS(.batch_rows = 10));
    dp_loader *parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        parts[i] =
            numbers(ROWS, DP_LOADER_OPTIONS(.batch_rows = 10, .part = i, .part_count = PARTS));
    }
    for (int step = 0; step < 6; step++) {
        const dp_batch expected = next_batch(whole);
        floats rows = filled(0, 0);
        for (int i = 0; i < PARTS; i++) {
            const dp_batch part = next_batch(parts[i]);
            ASSERT_EQUAL(part.rows, part_rows[step % 2][i]);
            ASSERT_EQUAL(part.total_rows, expected.rows);
            ASSERT_EQUAL(part.ends_epoch, expected.ends_epoch);
            ASSERT_SHAPE(dp_tensor_shape(part.tensors[0]), DP_SHAPE(part.rows));
            rows = joined(rows, values_of(part.tensors[0]));
        }
        ASSERT_SAME_BITS(rows, values_of(expected.tensors[0]));
    }
}

TEST(bad_arrays_and_options_are_refused) {
    const rig run = start(mlp(), 1);
    dp_tensor *five = column_of(filled(5, 0));
    dp_loader *loader = NULL;
    ASSERT_REFUSED(
        dp_loader_create(run.parallel, TENSORS(five, rows_of(five, 0, 4)), 2, NULL, &loader),
        "array 0 has 5 rows", "array 1 has 4");
    ASSERT_REFUSED(dp_loader_create(run.parallel, TENSORS(rows_of(five, 0, 0)), 1, NULL, &loader),
                   "no rows");
    ASSERT_REFUSED(dp_loader_create(run.parallel, TENSORS(five, NULL), 2, NULL, &loader),
                   "array 1 is NULL");
    ASSERT_REFUSED(dp_loader_create(run.parallel, &five, 0, NULL, &loader), "array_count");
    ASSERT_REFUSED(dp_loader_create(run.parallel, NULL, 1, NULL, &loader), "arrays");
    ASSERT_REFUSED(dp_loader_create(NULL, &five, 1, NULL, &loader), "parallel");
    ASSERT_REFUSED(dp_loader_create(run.parallel, &five, 1, NULL, NULL), "loader");
    const struct {
        const dp_loader_options *options;
        const char *word;
    } cases[] = {{DP_LOADER_OPTIONS(.batch_rows = -1), "batch_rows"},
                 {DP_LOADER_OPTIONS(.batch_rows = 6, .drop_last = 1), "no batch"},
                 {DP_LOADER_OPTIONS(.part = 1), "`part`"},
                 {DP_LOADER_OPTIONS(.part_count = -2), "part_count"},
                 {DP_LOADER_OPTIONS(.residence = 3), "residence"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_REFUSED(dp_loader_create(run.parallel, &five, 1, cases[i].options, &loader),
                       cases[i].word);
    }
    loader = loader_for(run, &five, 1, NULL);
    ASSERT_REFUSED(dp_loader_next(loader, NULL), "batch");
    ASSERT_REFUSED(dp_loader_next(loader, &(dp_batch){0}), "DP_SIZED");
    ASSERT_REFUSED(dp_loader_next(NULL, &(dp_batch){0}), "loader");
    ASSERT_EQUAL(next_batch(loader).epoch, 0);
    dp_loader_destroy(NULL);
}
