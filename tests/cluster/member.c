#include "tests/cluster/member.h"

#include <dpar/mpi.h>
#include <mpi.h>
#include <stdlib.h>

static dp_cluster *joined_cluster;

static void leave_world(void) {
    dp_cluster_destroy(joined_cluster);
}

dp_cluster *world(void) {
    if (joined_cluster == NULL) {
        ASSERT_OK(dp_mpi_cluster_create(&joined_cluster));
        ASSERT_EQUAL(atexit(leave_world), 0);
        /* NCCL lets ranks share a GPU only if it takes them for different hosts. */
        ASSERT_EQUAL(
            setenv("NCCL_HOSTID", text("dpar-test-%d", dp_cluster_rank(joined_cluster)), 1), 0);
    }
    return joined_cluster;
}

int own_rank(void) {
    return dp_cluster_rank(world());
}

int process_count(void) {
    return dp_cluster_process_count(world());
}

static dp_parallel_options completed(dp_parallel_options options) {
    options.size = sizeof options;
    options.cluster = options.cluster != NULL ? options.cluster : world();
    options.devices = options.devices != NULL ? options.devices : devices(on_cpu() ? 2 : 1);
    options.cpu_threads = 1;
    return options;
}

dp_status try_joining(dp_module *module, dp_parallel_options options, dp_parallel **parallel) {
    options = completed(options);
    return dp_parallel_create(module, &options, parallel);
}

rig join(dp_module *module, dp_parallel_options options) {
    bool nccl = on_gpus() && options.collective == DP_COLLECTIVE_AUTO;
    options = completed(options);
    rig run = start_with(module, &options);
    ASSERT_EQUAL(info_of(run).collective, nccl ? DP_COLLECTIVE_NCCL : DP_COLLECTIVE_CLUSTER);
    return run;
}

static int64_t rows_before(const int64_t *rows, int rank) {
    int64_t sum = 0;
    for (int i = 0; i < rank; i++) {
        sum += rows[i];
    }
    return sum;
}

int64_t total_of(const int64_t *rows) {
    return rows_before(rows, process_count());
}

dp_tensor *own_part(dp_tensor *whole, const int64_t *rows) {
    return rows_of(whole, rows_before(rows, own_rank()), rows[own_rank()]);
}

batch own_batch(batch whole, const int64_t *rows) {
    return (batch){own_part(whole.x, rows), own_part(whole.labels, rows)};
}

rig start_alone(dp_module *module) {
    return start_with(module, DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1));
}

void equip(rig *run, int32_t accumulate) {
    use_optimizer(run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.05,
                                            .momentum = 0.9, .clip_norm = 1));
    use_trainer(run, DP_TRAINER_OPTIONS(.accumulate = accumulate));
}

void assert_processes_agree(rig run) {
    floats own = all_parameters(run.module);
    floats first = scaled(own, 1);
    ASSERT_EQUAL(MPI_Bcast(first.at, (int)first.count, MPI_FLOAT, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    ASSERT_SAME_BITS(own, first);
    ASSERT_REPLICAS_AGREE(run);
}

void assert_matches(rig run, rig single) {
    assert_processes_agree(run);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module), ROUNDING);
}
