#include "examples/devices/pattern.h"

#include "examples/common/device_text.h"

static float host_values[PATTERN_ELEMENTS];

/* The period is prime, so data that arrives at the wrong offset shows. */
static float expected_value(int index, int64_t factor) {
    return (float)((1 + index % 1021) * factor);
}

dp_status create_pattern(dp_device device, int64_t factor, dp_tensor **tensor) {
    for (int i = 0; i < PATTERN_ELEMENTS; i++) {
        host_values[i] = expected_value(i, factor);
    }
    dp_status status = dp_tensor_create(device, DP_F32, DP_SHAPE(PATTERN_ELEMENTS), tensor);
    return status == DP_OK ? dp_tensor_write(*tensor, host_values, PATTERN_BYTES) : status;
}

dp_status verify_pattern(const dp_tensor *tensor, int64_t factor) {
    dp_status status = dp_tensor_read(tensor, host_values, PATTERN_BYTES);
    for (int i = 0; status == DP_OK && i < PATTERN_ELEMENTS; i++) {
        if (host_values[i] != expected_value(i, factor)) {
            status = dp_callback_error("wrong data on %s: element %d is %g, not %g",
                                       label_of(dp_tensor_device(tensor)).text, i, host_values[i],
                                       expected_value(i, factor));
        }
    }
    return status;
}
