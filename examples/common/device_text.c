#include "examples/common/device_text.h"

#include <stdio.h>

device_label label_of(dp_device device) {
    device_label label = {"cpu"};
    if (device.kind == DP_DEVICE_CUDA) {
        snprintf(label.text, sizeof label.text, "cuda:%d", device.index);
    }
    return label;
}

device_list_text text_of_devices(const dp_device_list *list) {
    device_list_text result = {""};
    size_t used = 0;
    for (int64_t i = 0; i < list->count; i++) {
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%s",
                                 i > 0 ? "," : "", label_of(list->devices[i]).text);
        if (list->shares[i] != 1) {
            used += (size_t)snprintf(result.text + used, sizeof result.text - used, "=%g",
                                     list->shares[i]);
        }
    }
    return result;
}
