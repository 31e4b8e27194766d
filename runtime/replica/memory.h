/* A replica's arenas, and what the host writes to them and reads from them. */
#ifndef DP_REPLICA_MEMORY_H
#define DP_REPLICA_MEMORY_H

#include "runtime/replica/replica.h"

/* A block is zeroed when it grows. Growing and releasing need a drained replica. */
dp_status dp_replica_reserve(dp_replica *replica, dp_block *block, size_t bytes);
void dp_replica_release(dp_replica *replica, dp_block *block);
dp_status dp_replica_reserve_gradients(dp_replica *replica);

/* The step summary follows the last gradient. */
static inline size_t dp_mapped_bytes(dp_arena arena, const dp_arena_map *map) {
    return (size_t)map->elements * sizeof(float) +
           (arena == DP_ARENA_GRADIENTS ? sizeof(dp_step_summary) : 0);
}

/* Copies from and to the host, after all queued work. Complete on return. */
dp_status dp_replica_write(dp_replica *replica, void *to, const void *from, size_t bytes);
dp_status dp_replica_read(dp_replica *replica, void *to, const void *from, size_t bytes);

/* Copies in the stage's parameters whose host values are newer than `version`. */
dp_status dp_replica_load_weights(dp_replica *replica, uint64_t version);

/* Refreshes the bf16 copy of a range of the weights, if there is one. */
dp_status dp_replica_round_weights(dp_replica *replica, int64_t offset, int64_t count);

/* Drains, and copies the progress into the pinned state. */
dp_status dp_replica_read_progress(dp_replica *replica);

/* Forgets a fault, which lets the gate open again, and reads the progress. */
dp_status dp_replica_clear_faults(dp_replica *replica);

/* Marks `flag`, which is in pinned memory, as pending, for a conversion on the main stream. */
dp_done_flag dp_replica_done_flag(const dp_replica *replica, int32_t *flag);

#endif
