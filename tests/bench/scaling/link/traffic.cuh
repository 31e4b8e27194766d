// What a collective does to memory, as if every rank held the same data.
#ifndef TESTS_BENCH_SCALING_LINK_TRAFFIC_CUH
#define TESTS_BENCH_SCALING_LINK_TRAFFIC_CUH

#include "tests/bench/scaling/link/device.h"

#include <cuda_bf16.h>
#include <string.h>

constexpr int link_threads = 512;

// So few blocks reach a link's bandwidth only with many loads in flight.
constexpr int loads_in_flight = 8;

// The threads of the blocks that work.
struct team {
    int64_t place;
    int64_t size;
};

template <typename Value, typename Unit> __device__ Unit scaled(Unit unit, float factor) {
    if constexpr (sizeof(Value) > 1) {
        constexpr size_t value_bytes = sizeof(Value);
        Value values[sizeof unit / value_bytes];
        memcpy(static_cast<void *>(values), &unit, sizeof unit);
#pragma unroll
        for (Value &value : values) {
            if constexpr (sizeof(Value) == sizeof(double)) {
                value *= factor;
            } else {
                value = static_cast<Value>(static_cast<float>(value) * factor);
            }
        }
        memcpy(static_cast<void *>(&unit), values, sizeof unit);
    }
    return unit;
}

// Writes `copies` of the scaled bytes, one after another. One of them may be the source.
template <typename Value, typename Unit>
__device__ void spread(team all, const void *from, void *to, int64_t bytes, float factor,
                       int copies) {
    const int64_t units = bytes / int64_t{sizeof(Unit)};
    for (int64_t first = all.place; first < units; first += all.size * loads_in_flight) {
        Unit held[loads_in_flight] = {};
#pragma unroll
        for (int k = 0; k < loads_in_flight; k++) {
            if (first + k * all.size < units) {
                held[k] = static_cast<const Unit *>(from)[first + k * all.size];
            }
        }
        for (int copy = 0; copy < copies; copy++) {
#pragma unroll
            for (int k = 0; k < loads_in_flight; k++) {
                if (first + k * all.size < units) {
                    static_cast<Unit *>(to)[copy * units + first + k * all.size] =
                        scaled<Value>(held[k], factor);
                }
            }
        }
    }
}

__device__ inline uintptr_t address_bits(const void *first, const void *second) {
    return reinterpret_cast<uintptr_t>(first) | reinterpret_cast<uintptr_t>(second);
}

template <typename Value>
__device__ void scale_as(team all, const char *from, char *to, int64_t bytes, float factor) {
    const int64_t body = address_bits(from, to) % 16 == 0 ? bytes / 16 * 16 : 0;
    spread<Value, uint4>(all, from, to, body, factor, 1);
    spread<Value, Value>(all, from + body, to + body, bytes - body, factor, 1);
}

__device__ inline void scale(team all, const link_call &call, const char *from, int64_t bytes) {
    char *to = static_cast<char *>(call.receive);
    switch (call.type) {
    case LINK_BYTES:
        scale_as<char>(all, from, to, bytes, 1);
        break;
    case LINK_BF16:
        scale_as<__nv_bfloat16>(all, from, to, bytes, call.factor);
        break;
    case LINK_F32:
        scale_as<float>(all, from, to, bytes, call.factor);
        break;
    case LINK_F64:
        scale_as<double>(all, from, to, bytes, call.factor);
        break;
    }
}

__device__ inline void gather(team all, const link_call &call, int64_t part) {
    const uintptr_t bits = address_bits(call.send, call.receive) | static_cast<uintptr_t>(part);
    if (bits % 16 == 0) {
        spread<char, uint4>(all, call.send, call.receive, part, 1, call.size);
    } else if (bits % 8 == 0) {
        spread<char, uint2>(all, call.send, call.receive, part, 1, call.size);
    } else if (bits % 4 == 0) {
        spread<char, uint32_t>(all, call.send, call.receive, part, 1, call.size);
    } else {
        spread<char, char>(all, call.send, call.receive, part, 1, call.size);
    }
}

// Reads the whole units in a range, as a rank does to send them. The caller must use the result.
__device__ inline uint32_t digest(team all, const char *from, int64_t bytes) {
    const auto skipped = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(from) % 16);
    const uint4 *source = reinterpret_cast<const uint4 *>(from + skipped);
    const int64_t units = (bytes - skipped) / 16;
    uint32_t result = 0;
    for (int64_t first = all.place; first < units; first += all.size * loads_in_flight) {
        uint4 held[loads_in_flight];
#pragma unroll
        for (int k = 0; k < loads_in_flight; k++) {
            const int64_t index = first + k * all.size;
            held[k] = source[index < units ? index : first];
        }
#pragma unroll
        for (const uint4 &unit : held) {
            result ^= unit.x ^ unit.y ^ unit.z ^ unit.w;
        }
    }
    return result;
}

// See link_may_have_slots. A block takes the same columns of every slot, so it can judge alone.
__device__ inline void sum_slots(const link_call &call, int blocks) {
    const int columns = static_cast<int>(call.message.bytes / 16 / call.size);
    const int first = columns * static_cast<int>(blockIdx.x) / blocks;
    const int width = columns * static_cast<int>(blockIdx.x + 1) / blocks - first;
    const uint4 *from = static_cast<const uint4 *>(call.send) + first;
    uint4 *to = static_cast<uint4 *>(call.receive) + first;
    uint32_t foreign_bits = 0;
#pragma unroll 4
    for (int i = static_cast<int>(threadIdx.x); i < width * call.size; i += link_threads) {
        const uint4 unit = from[i / width * columns + i % width];
        foreign_bits |= i / width != call.rank ? unit.x | unit.y | unit.z | unit.w : 0;
    }
    const bool fills = __syncthreads_or(foreign_bits != 0) == 0;
    for (int i = static_cast<int>(threadIdx.x); i < width * call.size; i += link_threads) {
        const uint4 unit = from[(fills ? call.rank : i / width) * columns + i % width];
        to[i / width * columns + i % width] = fills ? unit : scaled<float>(unit, call.factor);
    }
}

// See link_may_have_pivots, whose sizes have one block. Returns whether the sum was of that kind.
__device__ inline bool sum_around_pivots(const link_call &call) {
    const int channels = static_cast<int>(call.message.bytes / 16);
    const float4 *from = static_cast<const float4 *>(call.send);
    bool alike = true;
#pragma unroll 4
    for (int i = static_cast<int>(threadIdx.x); i < channels; i += link_threads) {
        alike &= link_counts_alike(from[i].x, from[0].x);
    }
    if (__syncthreads_or(!alike) != 0) {
        return false;
    }
    for (int i = static_cast<int>(threadIdx.x); i < channels; i += link_threads) {
        const float4 own = from[i];
        static_cast<float4 *>(call.receive)[i] = {own.x * call.factor, own.y, own.z * call.factor,
                                                  own.w * call.factor};
    }
    return true;
}

// For all the threads of the first `blocks`. Returns a digest of what was read but not written.
__device__ inline uint32_t move_data(const link_call &call, int blocks) {
    const team all = {int64_t{blockIdx.x} * link_threads + threadIdx.x,
                      int64_t{blocks} * link_threads};
    const char *send = static_cast<const char *>(call.send);
    const int64_t bytes = call.message.bytes;
    const int64_t part = bytes / call.size;
    const int64_t own = call.rank * part;
    if (call.message.collective == LINK_REDUCE_SCATTER) {
        scale(all, call, send + own, part);
        return digest(all, send, own) ^ digest(all, send + own + part, bytes - own - part);
    }
    if (call.message.collective == LINK_ALL_GATHER) {
        gather(all, call, part);
        return 0;
    }
    const bool sums_floats = call.type == LINK_F32 &&
                             call.factor == static_cast<float>(call.size) &&
                             address_bits(call.send, call.receive) % 16 == 0;
    if (sums_floats && link_may_have_pivots(bytes / 4) && sum_around_pivots(call)) {
        return 0;
    }
    if (sums_floats && link_may_have_slots(bytes / 4, call.size)) {
        sum_slots(call, blocks);
    } else {
        scale(all, call, send, bytes);
    }
    return 0;
}

#endif
