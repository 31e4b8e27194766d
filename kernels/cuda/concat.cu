#include "runtime/backend/kernels/concat.h"

#include "kernels/cuda/launch.cuh"

#include <algorithm>

namespace {

// Each row of the grid takes one part. A word holds `per_word` elements.
template <typename Word>
__global__ void copy_parts(const __grid_constant__ dp_concat_args args, int64_t per_word) {
    dp_await_inputs();
    const dp_concat_part &part = args.parts[blockIdx.y];
    const int64_t width = part.columns / per_word;
    const int64_t gap = args.columns / per_word - width;
    Word *inside = static_cast<Word *>(args.whole) + part.first_column / per_word;
    Word *apart = static_cast<Word *>(part.data);
    DP_GRID_LOOP (i, apart != nullptr ? args.rows * width : 0) {
        if (args.splits) {
            apart[i] = inside[i + i / width * gap];
        } else {
            inside[i + i / width * gap] = apart[i];
        }
    }
}

} // namespace

dp_status dp_cuda_concat(const dp_queue *queue, const dp_concat_args *args) {
    int64_t per_word = args->type == DP_F32 ? 4 : 8;
    int64_t widest = 0;
    for (int32_t i = 0; i < args->part_count; i++) {
        per_word = args->parts[i].columns % per_word == 0 ? per_word : 1;
        widest = std::max(widest, args->parts[i].columns);
    }
    dp_grid grid = dp_loop_grid(queue, args->rows * widest / per_word);
    grid.blocks.y = static_cast<unsigned>(args->part_count);
    const auto singly = args->type == DP_F32 ? copy_parts<uint32_t> : copy_parts<uint16_t>;
    return dp_launch(queue, per_word > 1 ? copy_parts<uint4> : singly, grid, *args, per_word);
}
