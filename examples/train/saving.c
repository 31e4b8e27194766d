#include "examples/train/saving.h"

#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/saved_model.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* A model that is so many times worse than an untrained one has diverged. */
#define DIVERGENCE 10

static double loss_of_guessing(const problem *task) {
    if (!task->meaning.regression) {
        return log((double)output_count(&task->meaning));
    }
    double sum = 0;
    for (int64_t row = 0; row < task->train.rows; row++) {
        sum += pow(task->train.targets[row].value, 2);
    }
    return sum / (double)task->train.rows;
}

static void plan_save(const train_run *run, double score, save_state *state) {
    state->due = true;
    state->written = true;
    state->protects_file = !state->diverged;
    state->epoch = run->epochs_done;
    state->score = score;
}

bool saving_start(const train_run *run, save_state *state) {
    const train_options *options = run->options;
    *state = (save_state){.protects_file = access(options->save, F_OK) == 0, .score = NAN};
    if (!can_save_run(run) || !probe_loss(run, &state->sound_loss)) {
        return false;
    }
    state->untrained_loss = fmax(loss_of_guessing(&run->task), state->sound_loss);
    if (!options->resume || !options->keep_best) {
        return true;
    }
    /* The model to beat is the resumed one, on today's test rows. */
    epoch_result start;
    if (!judge_epoch(run, &start)) {
        return false;
    }
    plan_save(run, start.test_score, state);
    return true;
}

/* A model that has blown up often ends with dead units and the loss of guessing, so it has
 * recovered only if it beats that, and is nearly as good as before. */
static void judge_divergence(const train_run *run, double loss, double probed, save_state *state) {
    double worst = fmax(loss, probed);
    bool spiking = worst > DIVERGENCE * state->untrained_loss;
    bool recovered = probed < fmin(0.9 * state->untrained_loss, 2 * state->sound_loss);
    state->diverged = (state->diverged || spiking) && !recovered;
    if (spiking && !state->spiking) {
        complain("the loss has diverged, to %.3g times an untrained model's; %s %s",
                 worst / state->untrained_loss, run->options->save,
                 state->diverged && state->protects_file
                     ? "is left as it is, unless the run recovers"
                     : "is written all the same");
    }
    state->spiking = spiking;
    state->sound_loss = state->diverged ? state->sound_loss : probed;
}

void saving_judge_pass(const train_run *run, const pass_result *pass, double loss, double probed,
                       save_state *state) {
    double score = pass->ended_epoch ? last_result(run)->test_score : NAN;
    judge_divergence(run, loss, probed, state);
    bool beaten = run->options->keep_best && state->written &&
                  !is_better_score(score, state->score, run->task.meaning.regression);
    if (!beaten && !(state->diverged && state->protects_file)) {
        plan_save(run, score, state);
    }
}

/* Only the leader knows whether a save is due, but the others hold parts of a sharded optimizer. */
bool save_if_due(const train_run *run, save_state *state) {
    const train_options *options = run->options;
    bool due = state->due;
    bool needs_shards = due && options->training.sharded && !is_onnx_path(options->save);
    state->due = false;
    if (!team_any(&run->team, needs_shards, &needs_shards)) {
        return false;
    }
    return due ? save_run(run, options->save) : !needs_shards || training_send_shard(&run->model);
}

bool saving_finish(const train_run *run, bool interrupted, const save_state *state) {
    const char *path = run->options->save;
    if (run->options->keep_best && !isnan(state->score)) {
        complain("%s holds epoch %" PRId64 ", which tested best", path, state->epoch);
        return true;
    }
    if (state->diverged && state->protects_file) {
        return FAIL("the run did not recover, so %s holds an earlier model; try a lower --lr, or "
                    "--clip",
                    path);
    }
    if (interrupted) {
        complain("interrupted and saved; go on with %s %s",
                 is_onnx_path(path) ? "--model" : "--resume", path);
    }
    return true;
}
