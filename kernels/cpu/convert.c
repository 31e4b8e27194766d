#include "runtime/backend/kernels/convert.h"

#include "kernels/cpu/loops.h"

DP_VECTORISED static void convert_range(const void *context, int64_t begin, int64_t end) {
    const dp_conversion item = *(const dp_conversion *)context;
    size_t size = dp_dtype_size(item.to_type);
    size_t offset = (size_t)begin * size;
    size_t bytes = (size_t)(end - begin) * size;
    if (item.from == NULL) {
        memset((char *)item.to + offset, 0, bytes);
    } else if (item.add) {
        for (int64_t i = begin; i < end; i++) {
            float sum = dp_load(item.to, item.to_type, i) + dp_load(item.from, item.from_type, i);
            dp_store(item.to, item.to_type, i, sum);
        }
    } else if (item.from_type == item.to_type) {
        memcpy((char *)item.to + offset, (const char *)item.from + offset, bytes);
    } else if (item.to_type == DP_I64) {
        for (int64_t i = begin; i < end; i++) {
            ((int64_t *)item.to)[i] = dp_load_integer(item.from, item.from_type, i);
        }
    } else if (item.from_type == DP_U8) {
        for (int64_t i = begin; i < end; i++) {
            dp_store(item.to, item.to_type, i, ((const uint8_t *)item.from)[i]);
        }
    } else {
        for (int64_t i = begin; i < end; i++) {
            dp_store(item.to, item.to_type, i, dp_load(item.from, item.from_type, i));
        }
    }
}

dp_status dp_cpu_convert(const dp_queue *queue, const dp_convert_args *args) {
    if (args->progress != NULL) {
        args->progress->control = args->control;
    }
    for (int32_t i = 0; i < args->item_count; i++) {
        dp_share_loop(queue, args->items[i].count, DP_GRAIN, convert_range, &args->items[i]);
    }
    if (args->done_flag.flag != NULL) {
        __atomic_store_n(args->done_flag.flag, dp_done_value(&args->done_flag), __ATOMIC_RELEASE);
    }
    return DP_OK;
}
