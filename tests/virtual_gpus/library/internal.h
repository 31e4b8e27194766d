/* What the parts of the preloaded library share. It exports only the functions that it stands in
 * for, and `vgpu_controls`. */
#ifndef DP_TESTS_VIRTUAL_GPUS_INTERNAL_H
#define DP_TESTS_VIRTUAL_GPUS_INTERNAL_H

#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* The one GPU beneath the virtual ones. */
#define REAL_DEVICE 0

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const cudaError_t error_ = (call);                                                         \
        if (error_ != cudaSuccess) {                                                               \
            return error_;                                                                         \
        }                                                                                          \
    } while (0)

/* real.c: the functions beneath. */

typedef void (*any_function)(void);
any_function find_function(void *library, const char *name);
void redirect_import(void *library, const char *name, any_function replacement);
any_function find_real(_Atomic(any_function) *cache, const char *name);
any_function find_in_driver(_Atomic(any_function) *cache, const char *name);

#define FIND_ONCE(finder, name, text)                                                              \
    __extension__({                                                                                \
        static _Atomic(any_function) cache_;                                                       \
        (__typeof__(&(name)))finder(&cache_, text);                                                \
    })
#define REAL(name) FIND_ONCE(find_real, name, #name)
#define DRIVER(name) FIND_ONCE(find_in_driver, name, #name)

/* settings.c: the environment's description of the devices. Zero or "" means the real GPU's. */

typedef struct device_settings {
    char name[64];
    _Atomic int64_t memory_bytes;
    int capability;
    int pci_bus;
} device_settings;

int device_count(void);
int nccl_version(void); /* 0 for the real one */
const device_settings *settings_of(int device);
void set_memory_size(int device, int64_t bytes);
vgpu_peers peer_mode(void);
void set_peer_mode(vgpu_peers peers);

/* verdicts.c: violations, planted faults and the thread's last error. */

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
cudaError_t violation(const char *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void expect_violation(void);
const char *take_violation(void);
cudaError_t fail_with(cudaError_t error);
bool arm_fault(vgpu_fault fault, int device, int64_t nth);
bool fault_strikes(vgpu_fault fault, int device);

/* devices.c: the thread's device, contexts and peer access. */

void count_call(void);
int64_t calls_counted(void);
int current_device(void);
void set_current_device(int device);
int enter_context(void); /* for a call that needs one: makes it on the current device, returned */
cudaError_t make_context(int device);
bool can_reach(int device, int owner);

/* ledger.c: who owns what. */

typedef struct object {
    vgpu_kind kind;
    int device;
    uintptr_t address;
    size_t bytes; /* of memory */
} object;

vgpu_usage *lock_usage(int device);
void unlock_usage(void);
vgpu_usage read_usage(int device);
bool find_memory(uintptr_t address, object *found);

/* Starts a call that allocates on the current device, and fails it if that was planted. */
cudaError_t begin_allocation(void);
void add_here(vgpu_kind kind, const void *handle, size_t bytes);

/* Each reports a violation if the handle is not a live one of its kind. */
cudaError_t find_object(const char *call, vgpu_kind kind, const void *handle, object *found);
cudaError_t remove_object(const char *call, vgpu_kind kind, const void *handle);
cudaError_t require_owner(const char *call, vgpu_kind kind, const void *handle, int device);

/* streams.c. The default streams belong to the current device. */

cudaError_t stream_device(const char *call, cudaStream_t stream, int *device);
cudaError_t require_stream(const char *call, cudaStream_t stream, int device);

/* stalls.c. The first call for a count can wait for the GPU. */

typedef enum stall_kind {
    STALL_OF_COLLECTIVE,
    STALL_OF_GRAPH,
    STALL_OF_COPY,
    STALL_KINDS
} stall_kind;
atomic_uint *release_count(stall_kind kind, int device);
void stall_until(cudaStream_t stream, const atomic_uint *count, unsigned value);

/* graphs.c */

int64_t own_graph_launches(void);
void hold_graphs(int device, bool hold);
void release_graph(int device);

/* memory.c. Passes any address that is not in another device's memory. */

cudaError_t require_reachable(const char *call, const char *role, const void *pointer, int device);

/* stale_sums.c. The last follows an all-reduce that has been queued. */

void set_sums(int device, vgpu_sums sums);
bool tampers_with_sums(int device);
void record_or_replay(int device, void *result, size_t bytes, cudaStream_t stream);

/* nccl_copies.c. Loads the device's own copy of NCCL at first need. */

void *nccl_copy(int device);

#endif
