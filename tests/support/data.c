#include "tests/support/data.h"

#include "tests/support/assertions.h"
#include "tests/support/owned.h"

#include <math.h>
#include <string.h>

floats filled(int64_t count, float value) {
    ASSERT(count >= 0);
    floats result = {count, allocate((size_t)count * sizeof(float))};
    for (int64_t i = 0; i < count; i++) {
        result.at[i] = value;
    }
    return result;
}

floats from_doubles(const double *values, int64_t count) {
    floats result = filled(count, 0);
    for (int64_t i = 0; i < count; i++) {
        result.at[i] = (float)values[i];
    }
    return result;
}

floats part_of(floats whole, int64_t first, int64_t count) {
    ASSERT(first >= 0 && count >= 0 && first + count <= whole.count);
    return (floats){count, whole.at + first};
}

floats joined(floats first, floats second) {
    floats result = filled(first.count + second.count, 0);
    for (int64_t i = 0; i < result.count; i++) {
        result.at[i] = i < first.count ? first.at[i] : second.at[i - first.count];
    }
    return result;
}

floats scaled(floats values, double factor) {
    floats result = filled(values.count, 0);
    for (int64_t i = 0; i < values.count; i++) {
        result.at[i] = (float)(values.at[i] * factor);
    }
    return result;
}

floats plus(floats a, floats b) {
    ASSERT_EQUAL(a.count, b.count);
    floats result = filled(a.count, 0);
    for (int64_t i = 0; i < a.count; i++) {
        result.at[i] = a.at[i] + b.at[i];
    }
    return result;
}

double largest_magnitude(floats values) {
    double largest = 0;
    for (int64_t i = 0; i < values.count; i++) {
        largest = fmax(largest, fabsf(values.at[i]));
    }
    return largest;
}

double dot(floats a, floats b) {
    ASSERT_EQUAL(a.count, b.count);
    double sum = 0;
    for (int64_t i = 0; i < a.count; i++) {
        sum += (double)a.at[i] * b.at[i];
    }
    return sum;
}

typedef union float_bits {
    float value;
    uint32_t bits;
} float_bits;

uint32_t bits_of(float value) {
    return (float_bits){.value = value}.bits;
}

bool same_bits(floats a, floats b) {
    return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof(float)) == 0;
}

static void store(void *data, dp_dtype dtype, int64_t i, float value) {
    uint32_t bits = bits_of(value);
    if (dtype == DP_F32) {
        ((float *)data)[i] = value;
    } else if (dtype == DP_BF16) {
        ((uint16_t *)data)[i] = (uint16_t)((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
    } else if (dtype == DP_U8) {
        ((uint8_t *)data)[i] = (uint8_t)value;
    } else if (dtype == DP_I32) {
        ((int32_t *)data)[i] = (int32_t)value;
    } else {
        ((int64_t *)data)[i] = (int64_t)value;
    }
}

static float load(const void *data, dp_dtype dtype, int64_t i) {
    if (dtype == DP_F32) {
        return ((const float *)data)[i];
    }
    if (dtype == DP_BF16) {
        return (float_bits){.bits = (uint32_t)((const uint16_t *)data)[i] << 16U}.value;
    }
    if (dtype == DP_U8) {
        return ((const uint8_t *)data)[i];
    }
    return dtype == DP_I32 ? (float)((const int32_t *)data)[i] : (float)((const int64_t *)data)[i];
}

dp_tensor *zeros_on(dp_device device, dp_dtype dtype, dp_shape shape) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_tensor_create(device, dtype, shape, &tensor));
    return OWN(tensor);
}

dp_tensor *tensor_on(dp_device device, dp_dtype dtype, dp_shape shape, floats values) {
    ASSERT_EQUAL(values.count, dp_shape_elements(shape));
    dp_tensor *tensor = zeros_on(device, dtype, shape);
    void *data = allocate(dp_tensor_bytes(tensor));
    for (int64_t i = 0; i < values.count; i++) {
        store(data, dtype, i, values.at[i]);
    }
    ASSERT_OK(dp_tensor_write(tensor, data, dp_tensor_bytes(tensor)));
    release(data);
    return tensor;
}

floats values_of(const dp_tensor *tensor) {
    ASSERT(tensor != NULL);
    floats values = filled(dp_shape_elements(dp_tensor_shape(tensor)), 0);
    dp_dtype dtype = dp_tensor_dtype(tensor);
    void *data = allocate(dp_tensor_bytes(tensor));
    ASSERT_OK(dp_tensor_read(tensor, data, dp_tensor_bytes(tensor)));
    for (int64_t i = 0; i < values.count; i++) {
        values.at[i] = load(data, dtype, i);
    }
    release(data);
    return values;
}

dp_tensor *tensor_of(dp_shape shape, floats values) {
    return tensor_on(dp_cpu(), DP_F32, shape, values);
}

dp_tensor *column_of(floats values) {
    return tensor_of(DP_SHAPE(values.count, 1), values);
}

dp_tensor *labels_of(floats values) {
    return tensor_on(dp_cpu(), DP_I64, DP_SHAPE(values.count), values);
}

dp_tensor *converted(const dp_tensor *tensor, dp_device device, dp_dtype dtype) {
    return tensor_on(device, dtype, dp_tensor_shape(tensor), values_of(tensor));
}

dp_tensor *moved_to(const dp_tensor *tensor, dp_device device) {
    return converted(tensor, device, dp_tensor_dtype(tensor));
}

dp_tensor *rows_of(dp_tensor *whole, int64_t first_row, int64_t rows) {
    dp_tensor *view = NULL;
    ASSERT_OK(dp_tensor_slice(whole, first_row, rows, &view));
    return OWN(view);
}

dp_shape with_rows(dp_shape shape, int64_t rows) {
    if (shape.rank > 0 && shape.dims[0] == DP_BATCH) {
        shape.dims[0] = rows;
    }
    return shape;
}

/* SplitMix64, which gives unrelated streams for neighbouring seeds. */
static uint64_t next_random(rng *random) {
    random->state += 0x9e3779b97f4a7c15ULL;
    uint64_t mixed = random->state;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebULL;
    return mixed ^ (mixed >> 31U);
}

int random_between(rng *random, int lowest, int highest) {
    return lowest + (int)(next_random(random) % ((uint64_t)(highest - lowest) + 1));
}

floats random_floats(rng *random, int64_t count) {
    floats values = filled(count, 0);
    for (int64_t i = 0; i < count; i++) {
        values.at[i] = (float)(((double)(next_random(random) >> 41U) + 0.5) * 0x1p-22 - 1);
    }
    return values;
}

dp_tensor *random_tensor(rng *random, dp_shape shape) {
    return tensor_of(shape, random_floats(random, dp_shape_elements(shape)));
}

dp_tensor *random_labels(rng *random, int64_t rows, int classes) {
    floats labels = filled(rows, 0);
    for (int64_t i = 0; i < rows; i++) {
        labels.at[i] = (float)random_between(random, 0, classes - 1);
    }
    return labels_of(labels);
}
