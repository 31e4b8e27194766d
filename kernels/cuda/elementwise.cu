// One kernel interprets every formula, so none has to be compiled at run time. A thread takes eight
// elements, which spreads the cost of decoding. Its latest value stays in registers, and those that
// are needed later wait in slots of shared memory.
#include "runtime/backend/kernels/elementwise.h"

#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/dropout.cuh"

#include <algorithm>

namespace {

constexpr int threads = 128;
constexpr int8_t no_slot = -1;

struct schedule {
    int8_t slots[DP_FORMULA_VALUES];   // where each value waits
    uint8_t stores[DP_FORMULA_VALUES]; // a bit for each output that gets it
};

__device__ __forceinline__ float4 *slot_at(int slot) {
    extern __shared__ float4 slots[];
    return &slots[2 * threads * slot + threadIdx.x];
}

__device__ __forceinline__ void keep(int slot, const dp_octet &value) {
    if (slot != no_slot) {
        slot_at(slot)[0] = {value.at[0], value.at[1], value.at[2], value.at[3]};
        slot_at(slot)[threads] = {value.at[4], value.at[5], value.at[6], value.at[7]};
    }
}

__device__ __forceinline__ dp_octet recall(int slot) {
    const float4 low = slot_at(slot)[0];
    const float4 high = slot_at(slot)[threads];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

// Where an element lies, and how many from it on are in the same run of the last dimension.
struct place {
    int64_t offset;
    int64_t run;
};

template <typename Index>
__device__ __forceinline__ place locate_as(const dp_elementwise_args &args,
                                           const dp_strided_array &array, Index element) {
    place found = {0, args.count - static_cast<int64_t>(element)};
    for (int i = args.rank - 1; i > 0; i--) {
        const Index size = static_cast<Index>(args.sizes[i]);
        const Index outer = element / size;
        const auto index = static_cast<int64_t>(element - outer * size);
        found.offset += index * array.strides[i];
        found.run = i == args.rank - 1 ? args.sizes[i] - index : found.run;
        element = outer;
    }
    found.offset += static_cast<int64_t>(element) * array.strides[0];
    return found;
}

// Division is several times faster in 32 bits.
__device__ __noinline__ place locate(const dp_elementwise_args &args, const dp_strided_array &array,
                                     int64_t element) {
    return args.count <= UINT32_MAX ? locate_as(args, array, static_cast<uint32_t>(element))
                                    : locate_as(args, array, element);
}

// Calls `visit` with each lane and its offset.
template <typename Visit>
__device__ __forceinline__ void each_element(const dp_elementwise_args &args,
                                             const dp_strided_array &array, int64_t first,
                                             int lanes, place at, Visit visit) {
    DP_EACH_LANE (lane) {
        if (lane < lanes) {
            at = at.run > 0 ? at : locate(args, array, first + lane);
            visit(lane, at.offset);
            at = {at.offset + array.strides[args.rank - 1], at.run - 1};
        }
    }
}

__device__ __forceinline__ bool is_run(const dp_elementwise_args &args,
                                       const dp_strided_array &array, place at, int lanes) {
    return array.strides[args.rank - 1] == 1 && at.run >= lanes;
}

template <bool Dense>
__device__ __forceinline__ dp_octet load(const dp_elementwise_args &args,
                                         const dp_strided_array &array, int64_t first, int lanes) {
    const place at = Dense ? place{first, lanes} : locate(args, array, first);
    if (Dense || is_run(args, array, at, lanes)) {
        return array.type == DP_F32 ? dp_load_octet<float>(array.data, at.offset, lanes)
                                    : dp_load_octet<__nv_bfloat16>(array.data, at.offset, lanes);
    }
    dp_octet value = {};
    each_element(args, array, first, lanes, at, [&](int lane, int64_t offset) {
        value.at[lane] = dp_load(array.data, array.type, offset);
    });
    return value;
}

template <bool Dense>
__device__ __forceinline__ void store(const dp_elementwise_args &args,
                                      const dp_strided_array &array, int64_t first, int lanes,
                                      const dp_octet &value) {
    const place at = Dense ? place{first, lanes} : locate(args, array, first);
    if (!Dense && !is_run(args, array, at, lanes)) {
        each_element(args, array, first, lanes, at, [&](int lane, int64_t offset) {
            dp_store(array.data, array.type, offset, value.at[lane]);
        });
    } else if (array.type == DP_F32) {
        dp_store_octet<float>(array.data, at.offset, value, lanes);
    } else {
        dp_store_octet<__nv_bfloat16>(array.data, at.offset, value, lanes);
    }
}

// `latest` comes as the last source, and leaves as the result.
template <bool Quick>
__device__ __forceinline__ void execute(const dp_instruction &instruction, int64_t first,
                                        const dp_octet &other, dp_octet &latest) {
    switch (instruction.opcode) {
    case DP_OPCODE_CONSTANT:
        DP_EACH_LANE (lane) {
            latest.at[lane] = instruction.constant;
        }
        break;
    case DP_OPCODE_COPY:
        break;
    case DP_OPCODE_ADD:
        DP_EACH_LANE (lane) {
            latest.at[lane] += other.at[lane];
        }
        break;
    case DP_OPCODE_MULTIPLY:
        DP_EACH_LANE (lane) {
            latest.at[lane] *= other.at[lane];
        }
        break;
    case DP_OPCODE_ACTIVATE:
        dp_activate_all<Quick>(instruction.function, latest.at);
        break;
    case DP_OPCODE_ACTIVATION_GRADIENT:
        dp_differentiate_all<Quick>(instruction.function, other.at, latest.at);
        break;
    case DP_OPCODE_DROPOUT:
        dp_drop(instruction.dropout, first, latest);
        break;
    }
}

// The value that is in registers when instruction k starts.
__host__ __device__ int latest_before(const dp_formula &formula, int k) {
    return k > 0 ? DP_FORMULA_INPUTS + k - 1 : formula.input_count - 1;
}

// The later inputs are on their way to the cache while the first is waited for.
__device__ __forceinline__ void prefetch_inputs(const dp_elementwise_args &args, int64_t first) {
    for (int i = 1; i < args.formula.input_count; i++) {
        const dp_strided_array &array = args.inputs[i];
        const char *address =
            static_cast<const char *>(array.data) + first * (array.type == DP_F32 ? 4 : 2);
        asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
    }
}

template <bool Dense, bool Quick>
__global__ void __launch_bounds__(threads, Dense ? 12 : 8)
    interpret(const __grid_constant__ dp_elementwise_args args,
              const __grid_constant__ schedule plan) {
    const dp_formula &formula = args.formula;
    const int64_t first = (int64_t{blockIdx.x} * threads + threadIdx.x) * dp_octet_width;
    const int lanes = dp_lanes_before(args.count, first);
    dp_await_inputs();
    if (lanes == 0) {
        return;
    }
    if constexpr (Dense) {
        prefetch_inputs(args, first);
    }
    dp_octet latest = {};
#pragma unroll 1
    for (int i = 0; i < formula.input_count; i++) {
        latest = load<Dense>(args, args.inputs[i], first, lanes);
        keep(plan.slots[i], latest);
    }
#pragma unroll 1
    for (int k = 0; k < formula.instruction_count; k++) {
        const dp_instruction &instruction = formula.instructions[k];
        const int sources = dp_source_count(instruction.opcode);
        dp_octet other = latest;
        if (sources == 2 && instruction.sources[0] != latest_before(formula, k)) {
            other = recall(plan.slots[instruction.sources[0]]);
        }
        if (sources > 0 && instruction.sources[sources - 1] != latest_before(formula, k)) {
            latest = recall(plan.slots[instruction.sources[sources - 1]]);
        }
        execute<Quick>(instruction, first, other, latest);
        keep(plan.slots[DP_FORMULA_INPUTS + k], latest);
#pragma unroll 1
        for (unsigned stores = plan.stores[DP_FORMULA_INPUTS + k]; stores != 0;
             stores &= stores - 1) {
            store<Dense>(args, args.outputs[__ffs(static_cast<int>(stores)) - 1], first, lanes,
                         latest);
        }
    }
}

// A value gets a slot from when it is made until its last use from there. Returns how many slots.
int assign_slots(const dp_formula &formula, schedule &plan) {
    int last_recall[DP_FORMULA_VALUES];
    std::fill_n(last_recall, DP_FORMULA_VALUES, -1);
    for (int k = 0; k < formula.instruction_count; k++) {
        const dp_instruction &instruction = formula.instructions[k];
        for (int i = 0; i < dp_source_count(instruction.opcode); i++) {
            if (instruction.sources[i] != latest_before(formula, k)) {
                last_recall[instruction.sources[i]] = k;
            }
        }
    }
    int busy_until[DP_FORMULA_VALUES];
    int count = 0;
    for (int value = 0; value < DP_FORMULA_VALUES; value++) {
        int slot = 0;
        while (slot < count && busy_until[slot] > value - DP_FORMULA_INPUTS) {
            slot++;
        }
        plan.slots[value] = last_recall[value] >= 0 ? static_cast<int8_t>(slot) : no_slot;
        if (last_recall[value] >= 0) {
            busy_until[slot] = last_recall[value];
            count = std::max(count, slot + 1);
        }
    }
    return count;
}

} // namespace

dp_status dp_cuda_elementwise(const dp_queue *queue, const dp_elementwise_args *args) {
    const dp_formula &formula = args->formula;
    schedule plan = {};
    bool dense = args->rank == 1;
    bool quick = true;
    for (int i = 0; i < formula.input_count; i++) {
        dense = dense && args->inputs[i].strides[0] == 1;
    }
    for (int i = 0; i < formula.output_count; i++) {
        plan.stores[formula.outputs[i]] |= 1U << i;
        dense = dense && args->outputs[i].strides[0] == 1;
        quick = quick && args->outputs[i].type == DP_BF16;
    }
    const size_t shared_bytes =
        static_cast<size_t>(assign_slots(formula, plan)) * threads * sizeof(dp_octet);
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(dp_octets(args->count), threads)));
    const auto for_dense = quick ? interpret<true, true> : interpret<true, false>;
    const auto for_strided = quick ? interpret<false, true> : interpret<false, false>;
    return dp_launch(queue, dense ? for_dense : for_strided, {blocks, dim3(threads), shared_bytes},
                     *args, plan);
}
