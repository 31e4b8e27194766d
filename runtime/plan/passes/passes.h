/* The passes, in the order that they run. Until `prune`, a plan holds every stage's tasks as if
 * this replica had rows, so that all devices agree on the collectives. */
#ifndef DP_PLAN_PASSES_PASSES_H
#define DP_PLAN_PASSES_PASSES_H

#include "runtime/plan/edit.h"

/* A task for each node that a result needs, with the shard's shapes. */
dp_status dp_pass_lower(dp_plan *plan);

/* A move wherever a tensor crosses to another stage. */
dp_status dp_pass_stages(dp_plan *plan);

/* A type for each tensor, and a conversion where a consumer takes another. */
dp_status dp_pass_precision(dp_plan *plan);

/* Strides for each tensor, likewise. */
dp_status dp_pass_layout(dp_plan *plan);

/* Finds where gradients flow, and asks each operation what memory it needs. */
dp_status dp_pass_prepare(dp_plan *plan);

/* The backward tasks. */
dp_status dp_pass_gradients(dp_plan *plan);

/* In a micro-batch, gathers the moves at the ends of turns. */
dp_status dp_pass_turns(dp_plan *plan);

/* The gate, and the changes that it allows. */
dp_status dp_pass_update(dp_plan *plan);

/* Buckets and the other collectives. They come before fusion, which may differ between devices. */
dp_status dp_pass_collectives(dp_plan *plan);

/* For a sharded optimizer: the collectives that scatter gradients and gather weights. */
dp_status dp_pass_shards(dp_plan *plan);

/* Keeps only what this device does. */
dp_status dp_pass_prune(dp_plan *plan);

/* Gives a large head with an awkward number of classes aligned rows. */
dp_status dp_pass_pad(dp_plan *plan);

/* Applies the table in rules/rules.c. */
dp_status dp_pass_fuse(dp_plan *plan);

/* Repeats the forward tasks of marked blocks in backward, in place of keeping their results. */
dp_status dp_pass_recompute(dp_plan *plan);

/* Has forward read the weights that the last step is still gathering, as they come. */
dp_status dp_pass_prefetch(dp_plan *plan);

/* Marks each linear layer that directly follows one of the same sizes on the same input. */
dp_status dp_pass_siblings(dp_plan *plan);

/* Scratch memory for each task, now that it is known what the task does. */
dp_status dp_pass_scratch(dp_plan *plan);

/* An offset for each tensor in the activations; those never alive together may overlap. */
dp_status dp_pass_memory(dp_plan *plan);

/* The sections and their ports, for the replica that runs the plan. */
dp_status dp_pass_sections(dp_plan *plan);

#endif
