#include "runtime/plan/split.h"

#include "runtime/base/memory.h"

#include <math.h>

/* Each gets the whole part of its due, and the largest remainders get the rest, first come first.
 */
static void split_by_shares(int64_t rows, const double *shares, int32_t count,
                            int64_t *shard_rows) {
    const double rounding = 1e-9;
    double total = 0;
    double owed[DP_MAX_DEVICES] = {0};
    for (int32_t i = 0; i < count; i++) {
        total += shares[i];
    }
    int64_t left = rows;
    for (int32_t i = 0; i < count; i++) {
        double due = (double)rows * shares[i] / total;
        shard_rows[i] = dp_min((int64_t)floor(due), left);
        owed[i] = due - (double)shard_rows[i];
        left -= shard_rows[i];
    }
    for (; left > 0; left--) {
        int32_t neediest = 0;
        for (int32_t i = 1; i < count; i++) {
            neediest = owed[i] > owed[neediest] + rounding ? i : neediest;
        }
        shard_rows[neediest]++;
        owed[neediest] -= 1;
    }
}

void dp_split_rows(int64_t rows, dp_split_rule rule, const double *shares, int32_t count,
                   int64_t *shard_rows) {
    if (rule == DP_SPLIT_BALANCED && rows >= count) {
        split_by_shares(rows, shares, count, shard_rows);
        return;
    }
    int64_t chunk = dp_divide_up(rows, count);
    for (int32_t i = 0; i < count; i++) {
        shard_rows[i] = dp_max(0, dp_min(chunk, rows - i * chunk));
    }
}
