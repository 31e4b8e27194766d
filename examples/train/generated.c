/* Each class is two noisy clusters that mirror each other through the origin. */
#include "examples/train/generated.h"

#include "examples/common/program.h"
#include "examples/common/random.h"

enum { CLASSES = 10, COLUMNS = 64, TRAIN_ROWS = 12000, TEST_ROWS = 2000 };

static const float noise = 1.25F;

static float *new_array(int64_t rows, int64_t columns, file_bytes *file, array *result) {
    float *values = allocate(rows * columns, sizeof(float));
    *file = (file_bytes){.buffer = (char *)values};
    *result = (array){"the generated problem",
                      ELEMENT_FLOAT,
                      sizeof(float),
                      .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                      .divisor = 1,
                      .rows = rows,
                      .columns = columns,
                      .elements = (const uint8_t *)values};
    return values;
}

bool generate_rows(bool for_test, file_bytes files[2], array arrays[2]) {
    int64_t rows = for_test ? TEST_ROWS : TRAIN_ROWS;
    float *features = new_array(rows, COLUMNS, &files[0], &arrays[0]);
    float *labels = new_array(rows, 1, &files[1], &arrays[1]);
    if (!features || !labels) {
        return false;
    }
    random_stream stream = random_start(0, 0);
    float centres[CLASSES * COLUMNS];
    for (int i = 0; i < CLASSES * COLUMNS; i++) {
        centres[i] = random_normal(&stream);
    }
    stream = random_start(1, for_test);
    for (int64_t row = 0; row < rows; row++) {
        int64_t label = random_below(&stream, CLASSES);
        float side = random_below(&stream, 2) ? 1.0F : -1.0F;
        for (int64_t column = 0; column < COLUMNS; column++) {
            features[row * COLUMNS + column] =
                side * centres[label * COLUMNS + column] + noise * random_normal(&stream);
        }
        labels[row] = (float)label;
    }
    return true;
}
