/* The table that tests find with vgpu_find. */
#include "tests/virtual_gpus/library/internal.h"

static void forget_contexts(void) {
    for (int device = 0; device < VGPU_MAX_DEVICES; device++) {
        lock_usage(device)->has_context = false;
        unlock_usage();
    }
}

static void set_peers(vgpu_peers peers) {
    if (peer_mode() == VGPU_PEERS_HANG) {
        ++*release_count(STALL_OF_COPY, 0);
    }
    set_peer_mode(peers);
}

EXPORT const vgpu_control vgpu_controls = {
    .usage = read_usage,
    .calls = calls_counted,
    .own_graph_launches = own_graph_launches,
    .forget_contexts = forget_contexts,
    .arm = arm_fault,
    .hold_graphs = hold_graphs,
    .release_graph = release_graph,
    .set_peers = set_peers,
    .set_sums = set_sums,
    .set_memory = set_memory_size,
    .expect_violation = expect_violation,
    .take_violation = take_violation,
};
