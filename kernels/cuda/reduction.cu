// A block takes several results, and shares out each one's terms among a team of its threads.
// Neighbouring threads read along whichever of the two lies closer together in memory.
#include "runtime/backend/kernels/reduction.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/launch.cuh"

namespace {

struct teams {
    unsigned size;  // a power of two
    bool adjoining; // a team's threads are neighbours
    float divisor;
};

// Band blockIdx.y writes row blockIdx.y of y.
__global__ void __launch_bounds__(dp_block_threads)
    reduce(const __grid_constant__ dp_reduction_args args, const teams team) {
    __shared__ float partial[dp_block_threads];
    const unsigned across = dp_block_threads / team.size;
    const unsigned member = team.adjoining ? threadIdx.x % team.size : threadIdx.x / across;
    const unsigned own = team.adjoining ? threadIdx.x / team.size : threadIdx.x % across;
    const int64_t result = int64_t{blockIdx.x} * across + own;
    const bool exists = result < args.results.count;
    dp_await_inputs();
    float value = dp_reduction_start(args.function);
    if (exists) {
        const int64_t start = dp_walk_offset(&args.results, result);
        const int64_t stride = int64_t{gridDim.y} * team.size;
#pragma unroll 4
        for (int64_t term = int64_t{blockIdx.y} * team.size + member; term < args.terms.count;
             term += stride) {
            const int64_t offset = start + dp_walk_offset(&args.terms, term);
            value = dp_combine_terms(args.function, value, dp_load(args.x, args.type, offset));
        }
    }
    for (unsigned distance = team.size / 2; distance > 0; distance /= 2) {
        partial[threadIdx.x] = value;
        __syncthreads();
        if (member < distance) {
            const unsigned other = threadIdx.x + distance * (team.adjoining ? 1 : across);
            value = dp_combine_terms(args.function, value, partial[other]);
        }
        __syncthreads();
    }
    if (exists && member == 0) {
        args.y[blockIdx.y * args.results.count + result] = value / team.divisor;
    }
}

unsigned power_of_two_for(int64_t count, unsigned most) {
    unsigned power = 1;
    while (power < count && power < most) {
        power *= 2;
    }
    return power;
}

dp_status launch(const dp_queue *queue, const dp_reduction_args &args, int64_t bands,
                 float divisor) {
    constexpr int64_t terms_for_a_thread = 4;
    const bool adjoining =
        args.terms.strides[args.terms.rank - 1] < args.results.strides[args.results.rank - 1];
    const unsigned most =
        adjoining ? dp_block_threads : dp_block_threads / power_of_two_for(args.results.count, 32);
    const unsigned size = power_of_two_for(args.terms.count / bands / terms_for_a_thread, most);
    const dim3 blocks(
        static_cast<unsigned>(dp_blocks_for(args.results.count, dp_block_threads / size)),
        static_cast<unsigned>(bands));
    return dp_launch(queue, reduce, {blocks, dim3(dp_block_threads)}, args,
                     teams{size, adjoining, divisor});
}

} // namespace

dp_status dp_cuda_reduction(const dp_queue *queue, const dp_reduction_args *args) {
    const int64_t bands = dp_reduction_bands(args);
    const int64_t count = args->results.count;
    const float divisor =
        args->function == DP_REDUCE_MEAN ? static_cast<float>(args->terms.count) : 1;
    if (bands == 1) {
        return launch(queue, *args, 1, divisor);
    }
    dp_reduction_args banded = *args;
    banded.y = static_cast<float *>(args->scratch);
    DP_TRY(launch(queue, banded, bands, 1));
    const dp_reduction_args rest = {args->function,
                                    DP_F32,
                                    args->scratch,
                                    {1, count, {count}, {1}},
                                    {1, bands, {bands}, {count}},
                                    args->y,
                                    nullptr};
    return launch(queue, rest, 1, divisor);
}
