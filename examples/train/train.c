#include "examples/train/train.h"

#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/interrupt.h"
#include "examples/train/plot.h"
#include "examples/train/recovery.h"
#include "examples/train/report.h"
#include "examples/train/saving.h"

#include <inttypes.h>
#include <math.h>

static bool draw(const train_run *run) {
    return !run->options->plot || write_plot(run, run->options->plot);
}

/* Records an epoch that has ended. The leader also tests it, and decides whether to save. */
static bool judge_pass(train_run *run, const pass_result *pass, save_state *saving, bool *finite) {
    double loss = run->loss_sum / (double)run->task.train.rows;
    epoch_result result = {.loss = NAN, .test_score = NAN};
    bool leads = team_leads(&run->team);
    if (pass->ended_epoch) {
        while (leads && !judge_epoch(run, &result)) {
            if (!recover(run)) {
                return false;
            }
        }
        run_record_epoch(run, result);
    }
    if (!leads) {
        return true;
    }
    /* A pass's losses all come before its last update, so that one is tried on a few rows. */
    double probed = 0;
    while (isfinite(loss) && run->options->save && !probe_loss(run, &probed)) {
        if (!recover(run)) {
            return false;
        }
    }
    *finite = isfinite(loss) && isfinite(probed);
    if (*finite && run->options->save) {
        saving_judge_pass(run, pass, loss, probed, saving);
    }
    return true;
}

/* The files come before the epoch's line, so whoever reads the line can rely on them. */
static bool conclude_pass(train_run *run, const pass_result *pass, save_state *saving) {
    bool finite = false;
    bool judged = judge_pass(run, pass, saving, &finite);
    bool saved = save_if_due(run, saving);
    if (!judged || !team_leads(&run->team)) {
        return judged && saved;
    }
    bool written = finite && saved && draw(run);
    if (pass->ended_epoch) {
        report_epoch(run, pass->samples_per_second);
    }
    return finite ? written
                  : FAIL("the loss or an output is not finite; try a lower --lr, or --clip");
}

/* Only the leader knows the test results. */
static bool is_out_of_patience(const train_run *run) {
    int64_t patience = run->options->patience;
    int64_t best = run->history.best.epoch;
    bool out = team_leads(&run->team) && patience > 0 && best > 0 &&
               run->epochs_done - best >= patience && run->epochs_done < run->options->epochs;
    if (out) {
        complain("stopping after epoch %" PRId64 ", as none since epoch %" PRId64
                 " has tested better; to go on, raise --patience",
                 run->epochs_done, best);
    }
    return out;
}

/* A resumed run that had nothing left to do still writes its files. */
static bool conclude_idle_run(const train_run *run, save_state *saving) {
    const train_options *options = run->options;
    bool leads = team_leads(&run->team);
    if (leads && run->epochs_done >= options->epochs) {
        complain("%s has had %" PRId64 " epochs already; for more, raise --epochs", options->resume,
                 run->epochs_done);
    }
    saving->due = leads && options->save;
    return save_if_due(run, saving) && (!leads || draw(run));
}

static bool run_epochs(train_run *run, save_state *saving) {
    const train_options *options = run->options;
    if (options->save || options->trace) {
        catch_interrupts();
    }
    pass_result pass = {0};
    for (bool stops = false; run->epochs_done < options->epochs && !pass.interrupted;) {
        if (options->patience > 0 && !team_any(&run->team, is_out_of_patience(run), &stops)) {
            return false;
        }
        if (stops) {
            break;
        }
        if (!train_epoch(run, &pass) ||
            !team_all_succeeded(&run->team, conclude_pass(run, &pass, saving))) {
            return false;
        }
    }
    if (run->steps_taken == 0) {
        return conclude_idle_run(run, saving);
    }
    if (!team_leads(&run->team)) {
        return true;
    }
    return (!options->trace || succeeded(dp_trace_save(run->model.parallel, options->trace))) &&
           (!options->save || saving_finish(run, pass.interrupted, saving));
}

/* A saved model's description of its columns goes before the options. */
static bool take_schema(const train_options *options, const saved_model *start, schema *meaning) {
    if (!start->notes) {
        return true;
    }
    if (!saved_schema(start, meaning)) {
        return false;
    }
    if (options->regression && !meaning->regression) {
        return FAIL("%s tells classes apart, so it cannot go on with --regression", start->path);
    }
    if (options->init && options->no_normalize == meaning->standardised) {
        complain("%s was trained %s --no-normalize, and so goes on", start->path,
                 meaning->standardised ? "without" : "with");
    }
    return true;
}

static bool take_start(const saved_model *start, train_run *run, save_state *saving) {
    const train_options *options = run->options;
    if (is_onnx_path(options->save) && run->task.meaning.standardised) {
        return FAIL("%s would not hold how the features are standardised; train with "
                    "--no-normalize, or save safetensors",
                    options->save);
    }
    if ((options->keep_best || options->patience > 0) && run->task.test.rows == 0) {
        return FAIL("--keep-best and --patience need test rows; give --test or --holdout");
    }
    return (!options->init || model_load(options, start->checkpoint, start->path,
                                         start->notes != NULL, &run->model)) &&
           (!options->resume || resume_run(start, run)) &&
           (!team_leads(&run->team) ||
            ((!options->save || saving_start(run, saving)) && report_setup(run)));
}

bool train(const train_options *options, const saved_model *start) {
    train_run run = {.options = options};
    save_state saving = {0};
    bool trained = take_schema(options, start, &run.task.meaning) && run_start(&run) &&
                   team_all_succeeded(&run.team, take_start(start, &run, &saving)) &&
                   team_all_succeeded(&run.team, save_if_due(&run, &saving)) &&
                   run_epochs(&run, &saving);
    run_free(&run);
    return trained;
}
