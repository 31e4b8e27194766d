#include "examples/lm/steps.h"

#include "examples/common/program.h"
#include "examples/lm/saving.h"
#include "examples/train/interrupt.h"
#include "examples/train/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A run validates after each tenth of its steps, but not more often than this. */
enum { FEWEST_STEPS_BETWEEN_VALIDATIONS = 50 };

typedef dp_status (*batch_call)(dp_trainer *trainer, dp_tensor *const *inputs,
                                dp_tensor *const *targets);

/* Passes on this process's part of some rows of the buffers. */
static bool pass_rows(const lm_run *run, batch_call call, int64_t first, int64_t rows) {
    int64_t rank = dp_cluster_rank(run->team.cluster);
    int64_t processes = dp_cluster_process_count(run->team.cluster);
    int64_t begin = rows * rank / processes;
    const dp_shape shape = DP_SHAPE(rows * (rank + 1) / processes - begin, run->options.length);
    int64_t start = (first + begin) * run->options.length;
    dp_tensor *inputs = NULL;
    dp_tensor *targets = NULL;
    bool passed =
        succeeded(dp_tensor_wrap(dp_cpu(), DP_I32, shape, run->inputs + start, &inputs)) &&
        succeeded(dp_tensor_wrap(dp_cpu(), DP_I32, shape, run->targets + start, &targets)) &&
        succeeded(call(run->handles.trainer, &inputs, &targets));
    dp_tensor_destroy(targets);
    dp_tensor_destroy(inputs);
    return passed;
}

static bool read_row(const lm_run *run, int64_t row, int64_t place) {
    int64_t start = place * run->options.length;
    return corpus_read_row(&run->data, row, run->inputs + start, run->targets + start);
}

/* Every process reads them all, so all stop at a bad token, and none in the middle of a step. */
static bool read_step(const lm_run *run) {
    bool read = true;
    for (int64_t i = 0; read && i < rows_in_step(&run->options); i++) {
        read = read_row(run, corpus_nth_row(&run->data, &run->options, run->rows_done + i), i);
    }
    return read;
}

static bool queue_step(const lm_run *run) {
    const training_options *options = &run->options.training;
    bool queued = set_scheduled_rate(options, run->handles.optimizer, run->steps_done,
                                     (double)run->options.steps);
    for (int64_t i = 0; queued && i < options->accumulate; i++) {
        queued = pass_rows(run, dp_train_step, i * options->batch, options->batch);
    }
    return queued;
}

static bool train_step(lm_run *run, double *loss) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool updated = false;
    while (!(updated || queue_step(run)) ||
           !succeeded(dp_get_metrics(run->handles.optimizer, &metrics))) {
        if (!run_recover(run)) {
            return false;
        }
        /* The devices that remain may have finished the step before the failure was seen. */
        updated = run->recovery.updates > run->steps_done;
    }
    *loss = metrics.loss;
    run->steps_done++;
    run->rows_done += rows_in_step(&run->options);
    return true;
}

static bool try_to_evaluate(const lm_run *run, int64_t first, int64_t count, double *loss) {
    int64_t batch = run->options.training.batch;
    bool sound = succeeded(dp_reset_evaluation(run->handles.trainer));
    for (int64_t done = 0; sound && done < count; done += batch) {
        int64_t rows = count - done < batch ? count - done : batch;
        for (int64_t i = 0; sound && i < rows; i++) {
            sound = read_row(run, first + done + i, i);
        }
        sound = sound && pass_rows(run, dp_evaluate, 0, rows);
    }
    return sound && succeeded(dp_get_evaluation(run->handles.trainer, "loss", loss));
}

static bool evaluate(lm_run *run, int64_t first, int64_t count, double *loss) {
    while (!try_to_evaluate(run, first, count, loss)) {
        if (!run_recover(run)) {
            return false;
        }
    }
    return true;
}

static bool is_finite(const lm_run *run, double loss) {
    return isfinite(loss) ||
           FAIL("the loss is not finite after %" PRId64 " steps; try a lower --lr, or --clip",
                run->steps_done);
}

/* A step's loss comes before its update, so that is tried on a row before it replaces a save. */
static bool save(lm_run *run) {
    double loss = 0;
    return !run->options.save ||
           (evaluate(run, corpus_nth_row(&run->data, &run->options, 0), 1, &loss) &&
            is_finite(run, loss) && team_all_succeeded(&run->team, save_lm_run(run)));
}

/* The steps since the last line that was printed. */
typedef struct stretch {
    int64_t steps;
    double loss_sum;
    double seconds;
} stretch;

static void report(const lm_run *run, const stretch *past, double validation_loss) {
    const lm_options *options = &run->options;
    double loss = past->loss_sum / (double)past->steps;
    double speed =
        (double)(past->steps * rows_in_step(options)) * (double)options->length / past->seconds;
    if (options->json) {
        printf("{\"step\": %" PRId64 ", \"loss\": %.9g, \"tokens_per_second\": %.6g",
               run->steps_done, loss, speed);
    } else {
        printf("step %" PRId64 "/%" PRId64 "  loss %.4f  %.0f tokens/s", run->steps_done,
               options->steps, loss, speed);
    }
    if (isfinite(validation_loss)) {
        printf(options->json ? ", \"validation_loss\": %.9g" : "  validation loss %.4f",
               validation_loss);
    }
    puts(options->json ? "}" : "");
    fflush(stdout);
}

static bool is_time_to_validate(const lm_run *run) {
    int64_t period =
        (int64_t)fmax((double)run->options.steps / 10, FEWEST_STEPS_BETWEEN_VALIDATIONS);
    return run->steps_done % period == 0 || run->steps_done == run->options.steps;
}

/* The save comes before the line, so whoever reads the line can rely on it. */
static bool conclude_step(lm_run *run, bool stops, stretch *past, progress_bar *bar) {
    const lm_options *options = &run->options;
    const corpus *data = &run->data;
    bool validates = is_time_to_validate(run);
    bool saves = stops || (options->save_every > 0 && run->steps_done % options->save_every == 0);
    double validation_loss = NAN;
    if ((saves && !save(run)) ||
        (validates && data->validation_rows > 0 &&
         !(evaluate(run, data->training_rows, data->validation_rows, &validation_loss) &&
           is_finite(run, validation_loss)))) {
        return false;
    }
    if (team_leads(&run->team) && (options->json || validates || stops)) {
        progress_erase(bar);
        report(run, past, validation_loss);
        *past = (stretch){0};
    }
    bar->number = run->steps_done;
    progress_show(bar, (double)run->steps_done / (double)options->steps);
    return true;
}

static bool loop(lm_run *run, progress_bar *bar) {
    stretch past = {0};
    bool interrupted = false;
    for (int64_t first = run->steps_done; run->steps_done < run->options.steps && !interrupted;) {
        double start = seconds_now();
        double loss = 0;
        if (run->team.cluster) {
            note_others_alive();
        }
        if (!read_step(run)) {
            (void)(run->steps_done > first && save(run));
            return false;
        }
        if (!train_step(run, &loss) || !is_finite(run, loss)) {
            return false;
        }
        past =
            (stretch){past.steps + 1, past.loss_sum + loss, past.seconds + seconds_now() - start};
        if ((team_vote_is_due(&run->team) && !team_vote_on_interrupt(&run->team, &interrupted)) ||
            !conclude_step(run, interrupted || run->steps_done == run->options.steps, &past, bar)) {
            return false;
        }
    }
    if (interrupted && run->options.save && team_leads(&run->team)) {
        complain("interrupted and saved; go on with --resume %s", run->options.save);
    }
    return true;
}

bool take_lm_steps(lm_run *run) {
    const lm_options *options = &run->options;
    if (run->steps_done >= options->steps) {
        complain("%s has had %" PRId64 " steps already; for more, raise --steps", options->resume,
                 run->steps_done);
        return save(run);
    }
    if (options->save) {
        catch_interrupts();
    }
    progress_bar bar =
        progress_start(team_leads(&run->team), "step", run->steps_done, options->steps);
    bool trained = loop(run, &bar);
    progress_erase(&bar);
    return trained;
}
