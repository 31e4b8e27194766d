#include "runtime/io/schedule.h"

#include "runtime/backend/kernels/random.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"

/* Leaves room to count on from any position that is accepted. */
#define LAST_EPOCH (INT64_MAX / 2)

/* Keeps the order unrelated to the weights and masks of a module that has the same seed. */
#define SHUFFLE_KEY UINT64_C(0x73687566666c6521)

int64_t dp_batches_from(const dp_schedule *schedule, int64_t row) {
    int64_t left = schedule->rows - row;
    return schedule->drops_last ? left / schedule->batch_rows
                                : dp_divide_up(left, schedule->batch_rows);
}

static dp_position wrapped(const dp_schedule *schedule, dp_position position) {
    if (dp_batches_from(schedule, position.row) == 0) {
        position.epoch++;
        position.row = 0;
    }
    return position;
}

dp_status dp_accept_position(const dp_schedule *schedule, dp_position *position) {
    DP_TRY(dp_check_range("epoch", position->epoch, LAST_EPOCH));
    DP_TRY(dp_check_range("row", position->row, schedule->rows));
    *position = wrapped(schedule, *position);
    return DP_OK;
}

dp_places dp_all_parts(const dp_schedule *schedule, int64_t row) {
    return (dp_places){row, dp_min(schedule->batch_rows, schedule->rows - row)};
}

dp_places dp_own_part(const dp_schedule *schedule, int64_t row) {
    int64_t rows = dp_all_parts(schedule, row).count;
    int64_t each = rows / schedule->part_count;
    int64_t rest = rows % schedule->part_count;
    return (dp_places){row + each * schedule->part + dp_min(rest, schedule->part),
                       each + (schedule->part < rest)};
}

dp_position dp_position_after(const dp_schedule *schedule, dp_position position) {
    position.row += dp_all_parts(schedule, position.row).count;
    return wrapped(schedule, position);
}

dp_status dp_order_open(dp_order *order, const dp_schedule *schedule) {
    *order = (dp_order){.shuffled.epoch = -1};
    if (schedule->shuffles) {
        DP_NEW(order->rows, schedule->rows);
    }
    return DP_OK;
}

void dp_order_close(dp_order *order) {
    free(order->rows);
}

/* Fisher and Yates's shuffle, from the front. Checkpoints rely on its never changing. */
static void shuffle_up_to(dp_order *order, int64_t count, dp_position end) {
    int64_t *rows = order->rows;
    if (order->shuffled.seed != end.seed || order->shuffled.epoch != end.epoch) {
        for (int64_t i = 0; i < count; i++) {
            rows[i] = i;
        }
        order->shuffled = (dp_position){end.seed, end.epoch, 0};
    }
    for (int64_t i = order->shuffled.row; i < end.row && i < count; i++) {
        dp_random_words words = dp_philox(end.seed ^ SHUFFLE_KEY, (uint64_t)end.epoch, (uint64_t)i);
        uint64_t random = (uint64_t)words.word[1] << 32 | words.word[0];
        int64_t chosen = i + (int64_t)(random % (uint64_t)(count - i));
        int64_t displaced = rows[i];
        rows[i] = rows[chosen];
        rows[chosen] = displaced;
    }
    order->shuffled.row = dp_max(order->shuffled.row, end.row);
}

int64_t dp_order_read(dp_order *order, const dp_schedule *schedule, dp_position position,
                      int64_t *indices) {
    dp_places part = dp_own_part(schedule, position.row);
    if (schedule->shuffles) {
        position.row = part.first + part.count;
        shuffle_up_to(order, schedule->rows, position);
    }
    for (int64_t i = 0; i < part.count; i++) {
        indices[i] = schedule->shuffles ? order->rows[part.first + i] : part.first + i;
    }
    return part.count;
}
