/* dpar-lm: trains and fine-tunes language models across a list of devices. */
#include "examples/common/device_text.h"
#include "examples/common/program.h"
#include "examples/lm/sample.h"
#include "examples/lm/saving.h"
#include "examples/lm/steps.h"
#include "examples/train/interrupt.h"

#include <inttypes.h>
#include <stdio.h>

static bool take_over_options(int argc, char **argv, lm_run *run) {
    const json_t *settings = NULL;
    if (!open_saved_run(run->options.resume, run, &settings)) {
        return false;
    }
    run->options = parse_lm_options(argc, argv, settings);
    return true;
}

static bool describe(const lm_run *run) {
    const lm_options *options = &run->options;
    dp_device_list devices;
    if (!succeeded(dp_resolve_devices(options->training.devices, &devices))) {
        return false;
    }
    printf("%s, %" PRId64 " layers of width %" PRId64 ", in %s on %s\n",
           run->model.kind == TRANSFORMER_GPT2 ? "GPT-2" : "Llama", run->model.layers,
           run->model.width, precision_names[options->training.precision],
           text_of_devices(&devices).text);
    printf(
        "%s: %" PRId64 " rows of %" PRId64 " tokens to train on, and %" PRId64 " to validate on\n",
        run->data.file.path, run->data.training_rows, options->length, run->data.validation_rows);
    fflush(stdout);
    return true;
}

static bool prepare_leader(const lm_run *run) {
    warn_of_other_data(run);
    return (!run->options.save || prepare_to_save(run)) && (run->options.json || describe(run));
}

static bool wants_sample(const lm_run *run) {
    return team_leads(&run->team) && !run->options.json && !run->options.tokens &&
           run->model.vocabulary == BYTE_VALUES && !interrupt_signal();
}

static bool train(lm_run *run) {
    const lm_options *options = &run->options;
    const process_team *team = &run->team;
    return team_join(options->training.cluster, timeout_in_ms(&options->training), &run->team) &&
           team_all_succeeded(team, run_read(run) && (!team_leads(team) || prepare_leader(run))) &&
           team_has_same_data(team, corpus_checksum(&run->data)) &&
           team_all_succeeded(team, run_start_devices(run)) && take_lm_steps(run) &&
           (!wants_sample(run) || print_sample(run));
}

int main(int argc, char **argv) {
    lm_run run = {.options = parse_lm_options(argc, argv, NULL)};
    bool done = (!run.options.resume || take_over_options(argc, argv, &run)) && train(&run);
    run_close(&run);
    int status = exit_status(done);
    return status == 0 && interrupt_signal() ? 128 + interrupt_signal() : status;
}
