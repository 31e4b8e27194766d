#include "tests/faults/support/breakdown.h"

#include "runtime/replica/collectives.h"
#include "runtime/replica/run.h"

static breakdown planted;
static atomic_int runs_left = -1;
static _Thread_local bool fails_in_gather;

void plant_breakdown(breakdown wanted) {
    runs_left = -1;
    planted = wanted;
    runs_left = wanted.runs;
}

static dp_status wipe(dp_replica *replica) {
    for (int arena = DP_ARENA_WEIGHTS; arena <= DP_ARENA_AVERAGES; arena++) {
        const dp_block *block = &replica->arenas[arena];
        if (block->data != NULL && arena != DP_ARENA_GRADIENTS) {
            DP_TRY(replica->backend->clear(block->data, block->bytes, replica->queue.stream));
        }
    }
    return DP_OK;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
dp_status __real_dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run);
dp_status __wrap_dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run);

dp_status __wrap_dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run) {
    if (runs_left < 0 || replica->index != planted.index || runs_left-- > 0) {
        return __real_dp_program_run(replica, program, run);
    }
    runs_left = planted.repeats ? 0 : -1;
    if (planted.in_gather) {
        fails_in_gather = true;
        return __real_dp_program_run(replica, program, run);
    }
    DP_TRY(planted.after_run ? __real_dp_program_run(replica, program, run) : DP_OK);
    DP_TRY(planted.keeps_state ? DP_OK : wipe(replica));
    return DP_FAIL(planted.status != DP_OK ? planted.status : DP_ERROR_DEVICE, BREAKDOWN_TEXT);
}

dp_status __real_dp_call_collective(dp_replica *replica, const dp_program *program,
                                    const dp_task *task);
dp_status __wrap_dp_call_collective(dp_replica *replica, const dp_program *program,
                                    const dp_task *task);

dp_status __wrap_dp_call_collective(dp_replica *replica, const dp_program *program,
                                    const dp_task *task) {
    if (fails_in_gather && task->communication.kind == DP_ALL_GATHER &&
        task[1].kind == DP_TASK_ADOPT) {
        return DP_FAIL(DP_ERROR_DEVICE, BREAKDOWN_TEXT);
    }
    return __real_dp_call_collective(replica, program, task);
}
/* NOLINTEND(bugprone-reserved-identifier) */
