#include "examples/common/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const char *const precision_names[] = {
    [DP_PRECISION_FP32] = "fp32",
    [DP_PRECISION_TF32] = "tf32",
    [DP_PRECISION_BF16] = "bf16",
    NULL,
};

const char *const collective_names[] = {
    [DP_COLLECTIVE_AUTO] = "auto",
    [DP_COLLECTIVE_NCCL] = "NCCL",
    [DP_COLLECTIVE_COPIES] = "copies",
    [DP_COLLECTIVE_NONE] = "none",
    [DP_COLLECTIVE_CLUSTER] = "copies and MPI",
    NULL,
};

const char *program_name(void) {
    return program_invocation_short_name;
}

void print_message(const char *format, va_list arguments) {
    fflush(stdout); /* keeps the order when both streams go to one file */
    fprintf(stderr, "%s: ", program_name());
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

static void *complain_if_null(void *memory, int64_t count, size_t element_size) {
    if (!memory) {
        complain("out of memory for %" PRId64 " elements of %zu bytes", count, element_size);
    }
    return memory;
}

void *allocate(int64_t count, size_t element_size) {
    size_t elements = count > 0 ? (size_t)count : 1;
    return complain_if_null(calloc(elements, element_size), count, element_size);
}

void *reallocate(void *memory, int64_t count, size_t element_size) {
    size_t elements = count > 0 ? (size_t)count : 1;
    return complain_if_null(reallocarray(memory, elements, element_size), count, element_size);
}

int exit_status(bool success) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        success = FAIL("cannot write to standard output");
    }
    return success ? EXIT_SUCCESS : EXIT_FAILURE;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
