/* Each class is two noisy clusters that mirror each other through the origin. */
#include "examples/common/program.h"
#include "examples/common/random.h"
#include "examples/train/source.h"

enum { CLASSES = 10, COLUMNS = 64, TRAIN_ROWS = 12000, TEST_ROWS = 2000 };

static const float noise = 1.25F;

bool generate_rows(data_part part, const table_request *request, table *content) {
    if (request->regression) {
        return FAIL("--regression needs --data");
    }
    random_stream stream = random_start(0, 0);
    float centres[CLASSES * COLUMNS];
    for (int i = 0; i < CLASSES * COLUMNS; i++) {
        centres[i] = random_normal(&stream);
    }
    stream = random_start(1, part);
    dataset *data = &content->data;
    *data = (dataset){.rows = part == PART_TRAIN ? TRAIN_ROWS : TEST_ROWS, .columns = COLUMNS};
    content->scheme = (column_scheme){.feature_count = COLUMNS, .label_place = COLUMNS};
    bool complete = dataset_reserve(data, data->rows);
    for (int64_t row = 0; complete && row < data->rows; row++) {
        int64_t label = random_below(&stream, CLASSES);
        float side = random_below(&stream, 2) ? 1.0F : -1.0F;
        for (int64_t column = 0; column < COLUMNS; column++) {
            data->features[row * COLUMNS + column] =
                side * centres[label * COLUMNS + column] + noise * random_normal(&stream);
        }
        complete = set_label(content, row, (char[]){(char)('0' + label), '\0'}, row + 1);
    }
    return complete;
}
