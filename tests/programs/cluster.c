/* Placements: cpu gpu */
/* dpar-train --cluster, under mpirun. */
#include "tests/programs/trainer_fixture.h"

#include <stdlib.h>
#include <string.h>

#define LAUNCH "timeout 100 \"$SOURCE/tests/cluster/launch\" -n %d "

/* With batches of 17, an epoch's last has one row, so two of three processes get none. */
#define RUN ON_ROWS "--hidden 12,8 --batch 17 --dropout 0.2 --accumulate 2 --test rows.csv "

/* Each process passes for a host of its own, so that NCCL lets them share one GPU. */
#define AS_HOST "sh -c 'NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK exec \"$@\"' - "

TEST(three_processes_match_one_device) {
    fetch_fixtures();
    outcome alone = SUCCEEDS(RUN "--epochs 3 --save alone --devices %s", devices(1));
    outcome together =
        SUCCEEDS(LAUNCH AS_HOST RUN "--cluster --epochs 3 --save together --devices %s", 3,
                 devices(by_placement(2, 1, 1)));
    ASSERT_CONTAINS(together.errors, on_cpu() ? "collective: copies and MPI" : "collective: NCCL");
    ASSERT_CLOSE(json_column(together, "loss"), json_column(alone, "loss"), ROUNDING);
    ASSERT_CLOSE(weights_in("together"), weights_in("alone"), 1e-4);
}

TEST_IF(a_checkpoint_resumes_on_other_processes, on_cpu()) {
    fetch_fixtures();
    SUCCEEDS(RUN "--epochs 4 --save alone --devices cpu");
    SUCCEEDS(LAUNCH RUN "--cluster --epochs 2 --save part --devices cpu", 3);
    outcome rest = SUCCEEDS(
        LAUNCH "dpar-train --cluster --resume part --save part --epochs 4 --json --devices cpu", 2);
    ASSERT_SAME_BITS(json_column(rest, "epoch"), FLOATS(3, 4));
    ASSERT_CLOSE(weights_in("part"), weights_in("alone"), 1e-4);
}

TEST_IF(a_signal_to_one_process_stops_all_and_saves, on_cpu()) {
    fetch_fixtures();
    outcome broken = shell(LAUNCH "sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"' - " RUN
                                  "--cluster --epochs 100000 --save part --devices cpu | "
                                  "{ read -r line; echo \"$line\"; kill -INT $(cat pid1); cat; }",
                           2);
    ASSERT_CONTAINS(broken.errors, "interrupted and saved");
    int epochs = (int)json_column(broken, "epoch").count;
    outcome rest =
        SUCCEEDS("dpar-train --resume part --json --devices cpu --epochs %d", epochs + 1);
    ASSERT_SAME_BITS(json_column(rest, "epoch"), filled(1, (float)epochs + 1));
}

/* Keeps each rank's process id and exit status, and lets the others outlive it. */
#define TRACKED                                                                                    \
    "sh -c 'r=$OMPI_COMM_WORLD_RANK; \"$@\" & echo $! >pid$r; wait $!; echo $? >status$r' - "

/* Until both ranks catch SIGTERM, which is bit 14. */
#define AWAIT_TRAINING                                                                             \
    "for r in 0 1; do until grep -qs '^SigCgt.*[4-7c-f]...$' /proc/$(cat pid$r 2>&-)/status || "   \
    "! kill -0 $!; do sleep 0.1; done; done; "

#define LONG_EPOCH                                                                                 \
    "awk 'BEGIN { for (i = 0; i < 600000; i++) print i %% 7 \",\" i %% 2 }' >long.csv; "           \
    "\"$SOURCE/tests/cluster/launch\" -n 2 "                                                       \
    "sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"' - "                                    \
    "dpar-train --cluster --devices cpu --data long.csv --label -1 --save part "

static long saved_updates(void) {
    outcome read =
        SUCCEEDS("python3 -c \"import json; f = open('part', 'rb').read(); "
                 "end = 8 + int.from_bytes(f[:8], 'little'); "
                 "at = end + json.loads(f[8:end])['dpar.optimizer.updates']['data_offsets'][0]; "
                 "print(int.from_bytes(f[at:at + 8], 'little'))\"");
    return strtol(read.output, NULL, 10);
}

/* On a busy machine, mpirun's usual second before SIGKILL is a race. */
TEST_IF(sigterm_to_mpirun_in_the_middle_of_an_epoch_leaves_a_checkpoint, on_cpu()) {
    shell("export OMPI_MCA_odls_base_sigkill_timeout=8; " LONG_EPOCH
          "--hidden 400,400 --batch 2 & " AWAIT_TRAINING "kill -TERM $!; wait");
    ASSERT(saved_updates() > 0 && saved_updates() < 300000);
}

/* The signal goes straight to the ranks, and the updates are counted rather than timed. */
TEST_IF(when_updates_are_slow_a_signal_stops_the_cluster_within_a_few, on_cpu()) {
    shell(LONG_EPOCH "--hidden 500,500 --batch 8000 & " AWAIT_TRAINING
                     "kill -TERM $(cat pid0 pid1); wait");
    ASSERT(saved_updates() > 0 && saved_updates() < 16);
}

static const struct {
    const char *options;
    const char *then;
    const char *words;
    const char *status;
} lost_peers[] = {{"--timeout 4", "", "timed out", "1\n"},
                  {"", "kill -TERM $(cat pid0);", "do not answer", "143\n"}};

TEST_EACH(a_survivor_ends_at_its_timeout_or_on_sigterm, on_cpu() ? COUNT_OF(lost_peers) : 0) {
    fetch_fixtures();
    outcome result =
        shell(LAUNCH TRACKED RUN "--cluster --devices cpu --epochs 100000 --save part %s | "
                                 "{ read -r line; kill -STOP $(cat pid1); %s "
                                 "timeout 40 sh -c 'until [ -s status0 ]; do sleep 0.1; done'; "
                                 "cp status0 survivor; kill -KILL $(cat pid0 pid1); cat; }",
              2, lost_peers[iteration].options, lost_peers[iteration].then);
    ASSERT_CONTAINS(result.errors, lost_peers[iteration].words);
    ASSERT_EQUAL(strcmp(SUCCEEDS("cat survivor").output, lost_peers[iteration].status), 0);
    SUCCEEDS("dpar-train --predict part --data rows.csv");
}

TEST_IF(all_processes_stop_when_patience_ends, on_cpu()) {
    fetch_fixtures();
    outcome result =
        SUCCEEDS(LAUNCH RUN "--cluster --lr 0 --epochs 99 --patience 2 --devices cpu", 2);
    ASSERT_SAME_BITS(json_column(result, "epoch"), FLOATS(1, 2, 3));
}

static const char *const troubles[][2] = {
    {"--data absent", "rank 0 stops because another process failed"},
    {"--data short.csv", "rank 1 has other training rows"},
};

TEST_EACH(one_process_in_trouble_ends_all, on_cpu() ? COUNT_OF(troubles) : 0) {
    fetch_fixtures();
    outcome result = shell("sed 2d rows.csv >short.csv; " LAUNCH RUN
                           "--cluster --devices cpu : -n 1 " RUN "--cluster --devices cpu %s",
                           1, troubles[iteration][0]);
    ASSERT_CONTAINS(expect_status(result, 1).errors, troubles[iteration][1]);
}

TEST_IF(a_launchers_variables_alone_change_nothing, on_cpu()) {
    fetch_fixtures();
    outcome stray = SUCCEEDS("SLURM_NTASKS=4 SLURM_PROCID=2 SLURM_JOB_ID=7 OMPI_COMM_WORLD_SIZE=4 "
                             "OMPI_COMM_WORLD_RANK=2 " RUN "--devices cpu");
    ASSERT_SAME_BITS(json_column(stray, "loss"),
                     json_column(SUCCEEDS(RUN "--devices cpu"), "loss"));
}

#define TINY_LM                                                                                    \
    "dpar-lm --model $SOURCE/tests/fixtures/transformers/llama --length 10 --batch 2 --steps 3 "   \
    "--tokens $SOURCE/tests/fixtures/transformers/tokens.npy --json --devices cpu "

/* One of the three gets no rows. */
TEST_IF(a_language_model_trains_as_on_one_device, on_cpu()) {
    outcome together = SUCCEEDS(LAUNCH TINY_LM "--cluster --save part", 3);
    floats alone = json_column(SUCCEEDS(TINY_LM "--steps 4"), "loss");
    outcome rest = SUCCEEDS("dpar-lm --resume part --steps 4 --json --devices cpu");
    ASSERT_CLOSE(joined(json_column(together, "loss"), json_column(rest, "loss")), alone, ROUNDING);
}

#define SHARDED "--cluster --shard-optimizer "

TEST_IF(a_language_model_with_a_sharded_optimizer_saves_and_resumes, on_cpu()) {
    floats alone = json_column(SUCCEEDS(TINY_LM "--steps 5"), "loss");
    outcome first = SUCCEEDS(LAUNCH TINY_LM SHARDED "--save part --save-every 2", 3);
    outcome rest =
        SUCCEEDS(LAUNCH "dpar-lm --resume part --steps 5 --json --devices cpu " SHARDED, 2);
    ASSERT_CLOSE(joined(json_column(first, "loss"), json_column(rest, "loss")), alone, ROUNDING);
    outcome rounded = SUCCEEDS(LAUNCH TINY_LM SHARDED "--bf16-gradients", 3);
    ASSERT_CLOSE(json_column(rounded, "loss"), part_of(alone, 0, 3), 1e-3);
    ASSERT(!same_bits(json_column(rounded, "loss"), json_column(first, "loss")));
}

TEST_IF(a_language_model_saves_the_master_copies_of_all_processes, on_cpu()) {
    outcome unbroken = SUCCEEDS(LAUNCH TINY_LM SHARDED "--bf16-weights --steps 5", 3);
    outcome first = SUCCEEDS(LAUNCH TINY_LM SHARDED "--bf16-weights --save part", 3);
    outcome rest =
        SUCCEEDS(LAUNCH "dpar-lm --resume part --steps 5 --json --devices cpu " SHARDED, 3);
    ASSERT_SAME_BITS(joined(json_column(first, "loss"), json_column(rest, "loss")),
                     json_column(unbroken, "loss"));
}

#define RESUME_PART "dpar-train --resume part --json --devices cpu "

/* Only rank 0 knows when to save: with --keep-best, at the start and after some of the epochs. */
TEST_IF(all_processes_give_their_shards_to_each_save, on_cpu()) {
    fetch_fixtures();
    floats alone = json_column(SUCCEEDS(RUN "--epochs 4 --save alone --devices cpu"), "loss");
    SUCCEEDS(LAUNCH RUN SHARDED "--epochs 2 --save part --devices cpu", 3);
    SUCCEEDS(LAUNCH RESUME_PART SHARDED "--save part", 2);
    outcome rest = SUCCEEDS(LAUNCH RESUME_PART SHARDED "--epochs 4 --save rest", 2);
    ASSERT_CLOSE(json_column(rest, "loss"), part_of(alone, 2, 2), ROUNDING);
    ASSERT_CLOSE(weights_in("rest"), weights_in("alone"), 1e-4);

    outcome still = SUCCEEDS(
        LAUNCH RESUME_PART SHARDED "--epochs 4 --save best --keep-best --lr 0 --bf16-gradients", 2);
    ASSERT_CONTAINS(still.errors, "best holds epoch 2");
    ASSERT_SAME_BITS(weights_in("best"), weights_in("part"));
}
