/* Each class is two noisy clusters that mirror each other through the origin. */
#include "examples/common/random.h"
#include "examples/train/source.h"

enum { CLASSES = 10, COLUMNS = 64, TRAIN_ROWS = 12000, TEST_ROWS = 2000 };

static const float noise = 1.25F;

static bool draw_rows(const float *centres, int64_t rows, random_stream *stream, dataset *data) {
    if (!dataset_allocate(data, rows, COLUMNS)) {
        return false;
    }
    for (int64_t row = 0; row < rows; row++) {
        int64_t label = random_below(stream, CLASSES);
        float side = random_below(stream, 2) ? 1.0F : -1.0F;
        data->labels[row] = (int32_t)label;
        for (int64_t column = 0; column < COLUMNS; column++) {
            data->features[row * COLUMNS + column] =
                side * centres[label * COLUMNS + column] + noise * random_normal(stream);
        }
    }
    return true;
}

bool generate_problem(problem *task) {
    random_stream stream = random_start(0, 0);
    float centres[CLASSES * COLUMNS];
    for (int i = 0; i < CLASSES * COLUMNS; i++) {
        centres[i] = random_normal(&stream);
    }
    task->classes = CLASSES;
    return draw_rows(centres, TRAIN_ROWS, &stream, &task->train) &&
           draw_rows(centres, TEST_ROWS, &stream, &task->test);
}
