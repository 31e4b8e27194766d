#include "examples/train/train.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/epoch.h"
#include "examples/train/interrupt.h"
#include "examples/train/plot.h"
#include "examples/train/report.h"

#include <inttypes.h>
#include <math.h>

static bool write_files(const train_run *run) {
    const train_options *options = run->options;
    return (!options->save || save_run(run, options->save)) &&
           (!options->plot || write_plot(run, options->plot));
}

static void check_row(int64_t row, const float *outputs, int64_t count, void *finite) {
    (void)row;
    *(bool *)finite = *(bool *)finite && all_finite(outputs, count);
}

/* A pass's losses all come before its last update, so that one is tried on a few rows. */
static bool probe_model(const train_run *run, bool *finite) {
    dataset sample = run->task.train;
    sample.rows = sample.rows < run->options->batch ? sample.rows : run->options->batch;
    return model_apply(&run->model, &sample, run->options->batch, check_row, finite);
}

/* The files come before the epoch's line, so whoever reads the line can rely on them. A diverged
 * model never replaces a saved one. */
static bool conclude_pass(train_run *run, const pass_result *pass) {
    bool finite = isfinite(run->loss_sum);
    epoch_result result = {NAN, NAN};
    if (!team_leads(&run->team)) {
        return !pass->ended_epoch || run_record_epoch(run, result);
    }
    if (pass->ended_epoch && (!judge_epoch(run, &result) || !run_record_epoch(run, result))) {
        return false;
    }
    if (finite && run->options->save && !probe_model(run, &finite)) {
        return false;
    }
    bool written = finite && write_files(run);
    if (pass->ended_epoch) {
        report_epoch(run, pass->samples_per_second);
    }
    if (written && pass->interrupted && run->options->save) {
        complain("interrupted and saved; go on with --resume %s", run->options->save);
    }
    return finite ? written
                  : FAIL("the loss or an output is not finite; try a lower --lr, or --clip");
}

static bool run_epochs(train_run *run) {
    const train_options *options = run->options;
    bool leads = team_leads(&run->team);
    if (leads && run->epochs_done >= options->epochs) {
        complain("%s has had %" PRId64 " epochs already; for more, raise --epochs", options->resume,
                 run->epochs_done);
        return write_files(run);
    }
    if (options->save || options->trace) {
        catch_interrupts();
    }
    for (pass_result pass = {0}; run->epochs_done < options->epochs && !pass.interrupted;) {
        if (!train_epoch(run, &pass) ||
            !team_all_succeeded(&run->team, conclude_pass(run, &pass))) {
            return false;
        }
    }
    return !leads || !options->trace ||
           succeeded(dp_trace_save(run->model.parallel, options->trace));
}

static bool take_start(const saved_model *start, train_run *run) {
    return (!run->options->init || load_weights(start, run->model.module)) &&
           (!run->options->resume || resume_run(start, run)) &&
           (!team_leads(&run->team) || report_setup(run));
}

bool train(const train_options *options, const saved_model *start) {
    train_run run;
    bool trained = run_start(options, &run) &&
                   team_all_succeeded(&run.team, take_start(start, &run)) && run_epochs(&run);
    run_free(&run);
    return trained;
}
