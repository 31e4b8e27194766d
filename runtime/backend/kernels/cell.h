/* One unit of an LSTM or a GRU at one step, for the kernels of both back ends. Include it after the
 * back end's dp_load and dp_store, and kernels/cpu/simd_maths.h or kernels/cuda/activation.cuh.
 *
 * Loading is apart from the rest, so that a kernel can start it before a product. The cell and the
 * type are arguments, so that they can be constants, and then nothing here branches. */
#ifndef DP_BACKEND_KERNELS_CELL_H
#define DP_BACKEND_KERNELS_CELL_H

#include "runtime/backend/kernels/activation.h"
#include "runtime/backend/kernels/recurrence.h"

#ifdef __CUDACC__
#define DP_CELL_MATH static __device__ __forceinline__
#define dp_cell_squash(function, type, x)                                                          \
    ((type) == DP_BF16 ? dp_quick_activate(function, x) : dp_activate(function, x))
#else
#define DP_CELL_MATH DP_SHARED_MATH
#define dp_cell_squash(function, type, x)                                                          \
    ((function) == DP_TANH ? dp_simd_tanh(x) : dp_simd_sigmoid(x))
#endif

/* The gates are in PyTorch's order. A GRU's last slot has its candidate's recurrent term. */
enum { DP_LSTM_INPUT, DP_LSTM_FORGET, DP_LSTM_CANDIDATE, DP_LSTM_OUTPUT };
enum { DP_GRU_RESET, DP_GRU_UPDATE, DP_GRU_CANDIDATE, DP_GRU_RECURRENT };

typedef struct dp_unit {
    dp_cell cell;
    dp_dtype type;
    int64_t step;
    int64_t row;
    int64_t unit;
    int64_t length; /* of the row */
} dp_unit;

/* In [rows, count, hidden]. */
DP_CELL_MATH int64_t dp_in_step(const dp_recurrence_args *args, dp_unit at, int count, int which) {
    return (at.row * count + which) * args->hidden + at.unit;
}

/* In [steps, rows, count, hidden]. */
DP_CELL_MATH int64_t dp_in_steps(const dp_recurrence_args *args, dp_unit at, int count, int which) {
    return at.step * args->rows * count * args->hidden + dp_in_step(args, at, count, which);
}

DP_CELL_MATH float *dp_c_before(const dp_recurrence_args *args, dp_unit at) {
    return args->c + at.step * args->c_pitch + dp_in_step(args, at, 1, 0);
}

DP_CELL_MATH int64_t dp_in_slots(const dp_recurrence_args *args, dp_unit at, int which) {
    return at.step * args->c_pitch * DP_CELL_SLOTS + dp_in_step(args, at, DP_CELL_SLOTS, which);
}

DP_CELL_MATH int64_t dp_length_of(const dp_recurrence_args *args, int64_t row) {
    return args->has_lengths ? args->lengths[row] : args->steps;
}

typedef struct dp_unit_inputs {
    float projected[DP_CELL_SLOTS];
    float bias[DP_CELL_SLOTS];
    float h;
    float c;
} dp_unit_inputs;

DP_CELL_MATH void dp_load_unit(const dp_recurrence_args *args, dp_unit at, dp_unit_inputs *unit) {
    const int gates = dp_gate_count(at.cell);
    for (int i = 0; i < gates; i++) {
        unit->bias[i] = args->recurrent_bias[i * args->hidden + at.unit];
        unit->projected[i] = dp_load(args->projected, at.type, dp_in_steps(args, at, gates, i));
    }
    unit->h = dp_load(args->h, at.type, dp_in_steps(args, at, 1, 0));
    unit->c = *dp_c_before(args, at);
}

/* `sums` has the recurrent product for each gate. Returns the new h. */
DP_CELL_MATH float dp_advance_unit(const dp_recurrence_args *args, dp_unit at,
                                   const dp_unit_inputs *unit, const float *sums) {
    float slots[DP_CELL_SLOTS];
    float h;
    float c;
    if (at.cell == DP_CELL_LSTM) {
        for (int i = 0; i < DP_CELL_SLOTS; i++) {
            const float sum = unit->projected[i] + (sums[i] + unit->bias[i]);
            slots[i] = dp_cell_squash(i == DP_LSTM_CANDIDATE ? DP_TANH : DP_SIGMOID, at.type, sum);
        }
        c = slots[DP_LSTM_FORGET] * unit->c + slots[DP_LSTM_INPUT] * slots[DP_LSTM_CANDIDATE];
        h = slots[DP_LSTM_OUTPUT] * dp_cell_squash(DP_TANH, at.type, c);
    } else {
        for (int i = 0; i < DP_GRU_CANDIDATE; i++) {
            slots[i] =
                dp_cell_squash(DP_SIGMOID, at.type, unit->projected[i] + (sums[i] + unit->bias[i]));
        }
        slots[DP_GRU_RECURRENT] = sums[DP_GRU_CANDIDATE] + unit->bias[DP_GRU_CANDIDATE];
        slots[DP_GRU_CANDIDATE] = dp_cell_squash(DP_TANH, at.type,
                                                 unit->projected[DP_GRU_CANDIDATE] +
                                                     slots[DP_GRU_RESET] * slots[DP_GRU_RECURRENT]);
        c = slots[DP_GRU_CANDIDATE] + slots[DP_GRU_UPDATE] * (unit->c - slots[DP_GRU_CANDIDATE]);
        h = c;
    }
    const bool has_ended = at.step >= at.length;
    h = has_ended ? unit->h : h;
    dp_c_before(args, at)[args->c_pitch] = has_ended ? unit->c : c;
    dp_store(args->h, at.type, dp_in_steps(args, at, 1, 0) + args->rows * args->hidden, h);
    for (int i = 0; i < DP_CELL_SLOTS; i++) {
        dp_store(args->slots, at.type, dp_in_slots(args, at, i), slots[i]);
    }
    return h;
}

typedef struct dp_unit_record {
    float slots[DP_CELL_SLOTS];
    float c_before;
    float c_after;
    float dy;
    float dh;
    float dc;
} dp_unit_record;

DP_CELL_MATH void dp_load_record(const dp_recurrence_args *args, dp_unit at, dp_unit_record *unit) {
    for (int i = 0; i < DP_CELL_SLOTS; i++) {
        unit->slots[i] = dp_load(args->slots, at.type, dp_in_slots(args, at, i));
    }
    unit->c_before = *dp_c_before(args, at);
    unit->c_after = dp_c_before(args, at)[args->c_pitch];
    unit->dy = dp_load(args->dy, at.type, dp_in_steps(args, at, 1, 0));
    unit->dh = args->dh[dp_in_step(args, at, 1, 0)];
    unit->dc = args->dc[dp_in_step(args, at, 1, 0)];
}

/* `sum` is the next step's product. `dgates` receives the unit's part of drecurrent. */
DP_CELL_MATH void dp_reverse_unit(const dp_recurrence_args *args, dp_unit at,
                                  const dp_unit_record *unit, float sum, float *dgates) {
    const float *slots = unit->slots;
    const float dh = unit->dy + (unit->dh + sum);
    const bool has_ended = at.step >= at.length;
    const int64_t own = dp_in_step(args, at, 1, 0);
    if (at.cell == DP_CELL_LSTM) {
        const float squashed = dp_cell_squash(DP_TANH, at.type, unit->c_after);
        const float dc =
            unit->dc + dp_activation_gradient(DP_TANH, squashed, dh * slots[DP_LSTM_OUTPUT]);
        dgates[DP_LSTM_INPUT] = dc * slots[DP_LSTM_CANDIDATE];
        dgates[DP_LSTM_FORGET] = dc * unit->c_before;
        dgates[DP_LSTM_CANDIDATE] = dc * slots[DP_LSTM_INPUT];
        dgates[DP_LSTM_OUTPUT] = dh * squashed;
        for (int i = 0; i < DP_CELL_SLOTS; i++) {
            dgates[i] = dp_activation_gradient(i == DP_LSTM_CANDIDATE ? DP_TANH : DP_SIGMOID,
                                               slots[i], dgates[i]);
        }
        args->dc[own] = has_ended ? unit->dc : dc * slots[DP_LSTM_FORGET];
        args->dh[own] = has_ended ? dh : 0;
    } else {
        const float update = slots[DP_GRU_UPDATE];
        const float candidate = slots[DP_GRU_CANDIDATE];
        dgates[DP_GRU_CANDIDATE] = dp_activation_gradient(DP_TANH, candidate, dh * (1 - update));
        dgates[DP_GRU_UPDATE] =
            dp_activation_gradient(DP_SIGMOID, update, dh * (unit->c_before - candidate));
        dgates[DP_GRU_RESET] = dp_activation_gradient(
            DP_SIGMOID, slots[DP_GRU_RESET], dgates[DP_GRU_CANDIDATE] * slots[DP_GRU_RECURRENT]);
        args->dh[own] = has_ended ? dh : dh * update;
    }
    const int gates = dp_gate_count(at.cell);
    for (int i = 0; i < gates; i++) {
        dgates[i] = has_ended ? 0 : dgates[i];
        dp_store(args->dprojected, at.type, dp_in_steps(args, at, gates, i), dgates[i]);
        if (at.cell == DP_CELL_GRU) {
            dgates[i] *= i == DP_GRU_CANDIDATE ? slots[DP_GRU_RESET] : 1;
            dp_store(args->drecurrent, at.type, dp_in_steps(args, at, gates, i), dgates[i]);
        }
    }
}

DP_CELL_MATH void dp_cell_forward_unit(const dp_cell_step_args *args, dp_unit at) {
    const int64_t index = dp_in_step(&args->layer, at, 1, 0);
    const int gates = dp_gate_count(at.cell);
    dp_unit_inputs unit = {{0}, {0}, 0, 0};
    float sums[DP_CELL_SLOTS] = {0};
    dp_load_unit(&args->layer, at, &unit);
    for (int i = 0; i < gates; i++) {
        sums[i] = dp_load(args->product, at.type, dp_in_step(&args->layer, at, gates, i));
    }
    dp_store(args->operand, at.type, index, dp_advance_unit(&args->layer, at, &unit, sums));
}

DP_CELL_MATH void dp_cell_backward_unit(const dp_cell_step_args *args, dp_unit at) {
    const int64_t index = dp_in_step(&args->layer, at, 1, 0);
    const int gates = dp_gate_count(at.cell);
    dp_unit_record unit;
    float dgates[DP_CELL_SLOTS] = {0};
    dp_load_record(&args->layer, at, &unit);
    dp_reverse_unit(&args->layer, at, &unit, dp_load(args->product, at.type, index), dgates);
    for (int i = 0; i < gates; i++) {
        dp_store(args->operand, at.type, dp_in_step(&args->layer, at, gates, i), dgates[i]);
    }
}

#endif
