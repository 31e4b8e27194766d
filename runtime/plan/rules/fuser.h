/* What a fusion rule works with: who writes and reads each tensor, and ways to merge tasks. A task
 * is named by its position, which stays the same while one rule sweeps the list.
 *
 * Work may always move to an earlier position at which its inputs are ready. It may move later only
 * if nothing reads its results in between. A bucket is not listed among the readers of the
 * gradients in it, so work that writes one must never pass a collective. */
#ifndef DP_PLAN_RULES_FUSER_H
#define DP_PLAN_RULES_FUSER_H

#include "runtime/plan/edit.h"

typedef struct dp_fuser {
    dp_plan *plan;
    int32_t rule;
    int32_t *writers;      /* for each base: a position, or one of the two below */
    int32_t *first_reader; /* for each base and one more: where its readers start in `readers` */
    int32_t *readers;
    int32_t *merged_into; /* for each position: itself, while the task stands */
} dp_fuser;

#define DP_NO_WRITER (-1)
#define DP_SEVERAL_WRITERS (-2)

/* On failure the fuser must still be closed. Closing drops the tasks that have been merged. */
dp_status dp_fuser_open(dp_fuser *fuser, dp_plan *plan, int32_t rule);
void dp_fuser_close(dp_fuser *fuser);

static inline dp_task *dp_task_at(const dp_fuser *fuser, int32_t position) {
    return &fuser->plan->tasks[position];
}

static inline bool dp_task_stands(const dp_fuser *fuser, int32_t position) {
    return fuser->merged_into[position] == position;
}

/* These are about the tensor's memory, so they count those who use it through a view. */
int32_t dp_writer_of(const dp_fuser *fuser, int32_t tensor);
int32_t dp_reader_count(const dp_fuser *fuser, int32_t tensor);
int32_t dp_nth_reader(const dp_fuser *fuser, int32_t tensor, int32_t index);
bool dp_is_read_outside(const dp_fuser *fuser, int32_t tensor, int32_t position);
bool dp_is_read_before(const dp_fuser *fuser, int32_t tensor, int32_t position);

/* Whether it is a value of the step that one task writes, and not a parameter's gradient. */
bool dp_is_intermediate(const dp_fuser *fuser, int32_t tensor);

/* Whether two tensors have one type, shape and layout, and are aligned. */
bool dp_are_alike(const dp_fuser *fuser, int32_t a, int32_t b);

/* The instruction of an element-wise task that has only one, with this opcode; or NULL. */
const dp_instruction *dp_lone_instruction(const dp_fuser *fuser, int32_t position,
                                          dp_opcode opcode);

/* The position of the call that writes exactly this tensor as its operand 0 in `role`, or -1. */
int32_t dp_producing_call(const dp_fuser *fuser, int32_t tensor, dp_role role);

/* A copy of a call, with operands of its own, to be changed and then offered. */
dp_task dp_draft(dp_fuser *fuser, int32_t position);

/* Gives a draft a feature, and the extra operand that goes with it unless `tensor` is none. */
void dp_add_feature(dp_fuser *fuser, dp_task *draft, dp_feature feature, dp_access access,
                    int32_t tensor);

void dp_replace_operand(dp_fuser *fuser, dp_task *draft, dp_role role, int32_t tensor);

/* If the operation takes the draft on this device, it replaces the call at `position`. */
bool dp_offer(dp_fuser *fuser, int32_t position, const dp_task *draft);

/* Records that the task at `into` now does the work of the one at `from`. */
void dp_merge(dp_fuser *fuser, int32_t from, int32_t into);

/* Both of those. */
static inline bool dp_offer_merged(dp_fuser *fuser, int32_t from, int32_t into,
                                   const dp_task *draft) {
    bool taken = dp_offer(fuser, into, draft);
    if (taken) {
        dp_merge(fuser, from, into);
    }
    return taken;
}

#endif
