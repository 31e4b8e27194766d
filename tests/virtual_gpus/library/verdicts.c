/* The ways in which an intercepted call goes wrong: a violation of CUDA's rules, or a fault that a
 * test planted. */
#include "tests/virtual_gpus/library/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local bool violation_expected;
static _Thread_local char violation_text[512];
static _Thread_local cudaError_t last_error;
static _Atomic int64_t countdowns[VGPU_FAULTS][VGPU_MAX_DEVICES];

void give_up(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "virtual GPUs: %s\n", text);
    abort();
}

cudaError_t violation(const char *call, const char *format, ...) {
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    (void)snprintf(violation_text, sizeof violation_text, "%s: %s", call, cause);
    if (!violation_expected) {
        give_up("violation in %s", violation_text);
    }
    return fail_with(cudaErrorInvalidValue);
}

void expect_violation(void) {
    violation_expected = true;
    violation_text[0] = '\0';
}

const char *take_violation(void) {
    violation_expected = false;
    return violation_text;
}

bool arm_fault(vgpu_fault fault, int device, int64_t nth) {
    return atomic_exchange(&countdowns[fault][device], nth) > 0;
}

bool fault_strikes(vgpu_fault fault, int device) {
    _Atomic int64_t *countdown = &countdowns[fault][device];
    return *countdown > 0 && atomic_fetch_sub(countdown, 1) == 1;
}

cudaError_t fail_with(cudaError_t error) {
    last_error = error;
    return error;
}

EXPORT cudaError_t cudaPeekAtLastError(void) {
    count_call();
    return last_error != cudaSuccess ? last_error : REAL(cudaPeekAtLastError)();
}

EXPORT cudaError_t cudaGetLastError(void) {
    count_call();
    const cudaError_t real = REAL(cudaGetLastError)();
    const cudaError_t own = last_error;
    last_error = cudaSuccess;
    return own != cudaSuccess ? own : real;
}
