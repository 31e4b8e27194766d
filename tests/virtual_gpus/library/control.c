/* The table that tests find with vgpu_find. */
#include "tests/virtual_gpus/library/internal.h"

static void forget_contexts(void) {
    for (int device = 0; device < VGPU_MAX_DEVICES; device++) {
        lock_usage(device)->has_context = false;
        unlock_usage();
    }
}

EXPORT const vgpu_control vgpu_controls = {
    .usage = read_usage,
    .calls = calls_counted,
    .forget_contexts = forget_contexts,
    .arm = arm_fault,
    .hold_graphs = hold_graphs,
    .release_graph = release_graph,
    .set_peers = set_peer_mode,
    .set_memory = set_memory_size,
    .expect_violation = expect_violation,
    .take_violation = take_violation,
};
