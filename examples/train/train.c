#include "examples/train/train.h"

#include "examples/common/program.h"
#include "examples/train/epoch.h"
#include "examples/train/interrupt.h"
#include "examples/train/outputs.h"
#include "examples/train/plot.h"
#include "examples/train/report.h"

#include <inttypes.h>
#include <math.h>

static bool write_files(const train_run *run) {
    const train_options *options = run->options;
    return (!options->save || save_run(run, options->save)) &&
           (!options->plot || write_plot(run, options->plot));
}

/* The files come before the epoch's line, so whoever reads the line can rely on them. A diverged
 * model never replaces a saved one. */
static bool run_epoch(train_run *run) {
    int64_t epoch = run->epochs_done + 1;
    pass_result pass = {0};
    epoch_result result;
    if (!train_epoch(run, &pass)) {
        return false;
    }
    bool finite = isfinite(run->loss_sum);
    if (pass.ended_epoch && (!judge_epoch(run, &result) || !run_record_epoch(run, result))) {
        return false;
    }
    bool written = finite && write_files(run);
    if (pass.ended_epoch) {
        report_epoch(run, pass.samples_per_second);
    }
    return finite ? written
                  : FAIL("the loss of epoch %" PRId64 " is not finite; try a lower --lr, or --clip",
                         epoch);
}

static bool run_epochs(train_run *run) {
    const train_options *options = run->options;
    if (run->epochs_done >= options->epochs) {
        complain("%s has had %" PRId64 " epochs already; for more, raise --epochs", options->resume,
                 run->epochs_done);
        return write_files(run);
    }
    if (options->save || options->trace) {
        catch_interrupts();
    }
    while (run->epochs_done < options->epochs) {
        if (!run_epoch(run)) {
            return false;
        }
        if (interrupt_signal()) {
            break;
        }
    }
    if (interrupt_signal() && options->save) {
        complain("interrupted and saved; go on with --resume %s", options->save);
    }
    return !options->trace || succeeded(dp_trace_save(run->model.parallel, options->trace));
}

bool train(const train_options *options, const saved_model *start) {
    train_run run = {0};
    bool trained = outputs_are_safe(options) && run_start(options, &run) &&
                   (!options->init || load_weights(start, run.model.module)) &&
                   (!options->resume || resume_run(start, &run)) && report_setup(&run) &&
                   run_epochs(&run);
    run_free(&run);
    return trained;
}
