/* Which rows each of a loader's batches has. Plain arithmetic, with no device in it. */
#ifndef DP_IO_SCHEDULE_H
#define DP_IO_SCHEDULE_H

#include "runtime/base/error.h"

typedef struct dp_schedule {
    int64_t rows;
    int64_t batch_rows; /* at most `rows` */
    bool shuffles;
    bool drops_last;
    int32_t part;
    int32_t part_count;
} dp_schedule;

/* Where a batch starts. It is all that a loader must remember. */
typedef struct dp_position {
    uint64_t seed;
    int64_t epoch;
    int64_t row;
} dp_position;

/* Places in an epoch's order. */
typedef struct dp_places {
    int64_t first;
    int64_t count;
} dp_places;

static inline bool dp_same_position(dp_position a, dp_position b) {
    return a.seed == b.seed && a.epoch == b.epoch && a.row == b.row;
}

/* How many batches an epoch has from `row` on. */
int64_t dp_batches_from(const dp_schedule *schedule, int64_t row);

/* Refuses a position outside the data, and moves one with no batch left to the next epoch. */
dp_status dp_accept_position(const dp_schedule *schedule, dp_position *position);

/* The batch that starts at `row`: all of it, and this process's part. */
dp_places dp_all_parts(const dp_schedule *schedule, int64_t row);
dp_places dp_own_part(const dp_schedule *schedule, int64_t row);

dp_position dp_position_after(const dp_schedule *schedule, dp_position position);

/* One epoch's order, drawn only as far as it is needed, so that no epoch starts with a pause. */
typedef struct dp_order {
    int64_t *rows;        /* NULL without shuffling */
    dp_position shuffled; /* places before this one are final */
} dp_order;

dp_status dp_order_open(dp_order *order, const dp_schedule *schedule);
void dp_order_close(dp_order *order);

/* Writes the rows of this process's part of a batch, and returns their number. */
int64_t dp_order_read(dp_order *order, const dp_schedule *schedule, dp_position position,
                      int64_t *indices);

#endif
