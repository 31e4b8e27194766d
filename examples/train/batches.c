#include "examples/train/batches.h"

#include "examples/common/program.h"
#include "examples/common/random.h"

#include <stdlib.h>
#include <string.h>

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

bool batches_start(batches *walk, const dataset *data, int64_t batch_rows) {
    *walk = (batches){.data = data, .order = allocate(data->rows, sizeof(int64_t))};
    if (!walk->order) {
        return false;
    }
    for (int64_t row = 0; row < data->rows; row++) {
        walk->order[row] = row;
    }
    return dataset_allocate(&walk->staging, smaller(batch_rows, data->rows), data->columns);
}

static void drop_tensors(batches *walk) {
    dp_tensor_destroy(walk->features);
    dp_tensor_destroy(walk->labels);
    walk->features = NULL;
    walk->labels = NULL;
}

void batches_free(batches *walk) {
    drop_tensors(walk);
    dataset_free(&walk->staging);
    free(walk->order);
}

void batches_shuffle(batches *walk, uint64_t seed, int64_t epoch) {
    random_stream stream = random_start(seed, (uint64_t)epoch);
    for (int64_t row = 0; row < walk->data->rows; row++) {
        int64_t other = random_below(&stream, row + 1);
        walk->order[row] = walk->order[other];
        walk->order[other] = row;
    }
}

bool batches_remain(const batches *walk) {
    return walk->position < walk->data->rows;
}

bool batches_advance(batches *walk) {
    const dataset *data = walk->data;
    const dataset *staging = &walk->staging;
    int64_t rows = smaller(staging->rows, data->rows - walk->position);
    drop_tensors(walk);
    for (int64_t row = 0; row < rows; row++) {
        int64_t source = walk->order[walk->position++];
        memcpy(&staging->features[row * data->columns], &data->features[source * data->columns],
               (size_t)data->columns * sizeof(float));
        staging->labels[row] = data->labels[source];
    }
    return succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(rows, data->columns),
                                    staging->features, &walk->features)) &&
           succeeded(
               dp_tensor_wrap(dp_cpu(), DP_I32, DP_SHAPE(rows), staging->labels, &walk->labels));
}
