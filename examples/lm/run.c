#include "examples/lm/run.h"

#include "examples/common/program.h"
#include "examples/lm/config.h"
#include "examples/lm/folder.h"
#include "examples/lm/weights.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_LENGTH = 1024, SMALL_LENGTH = 64 };

static json_t *small_config(int64_t length) {
    return json_pack("{ss s[s] si sI si si si sf sf sf sn sn}", "model_type", "gpt2",
                     "architectures", "GPT2LMHeadModel", "vocab_size", BYTE_VALUES, "n_positions",
                     (json_int_t)(length > 0 ? length : SMALL_LENGTH), "n_embd", 128, "n_layer", 2,
                     "n_head", 4, "embd_pdrop", 0.0, "attn_pdrop", 0.0, "resid_pdrop", 0.0,
                     "bos_token_id", "eos_token_id");
}

static bool read_model(lm_run *run) {
    lm_options *options = &run->options;
    const char *folder = source_folder(options);
    const file_path path = path_in(folder ? folder : ".", CONFIG_FILE);
    if (!run->config) {
        run->config = folder ? read_config(folder) : small_config(options->length);
    }
    if (!run->config || !interpret_config(run->config, path.text, &run->model)) {
        return false;
    }
    if (run->model.kind == TRANSFORMER_BERT) {
        return FAIL("%s: \"model_type\" is \"bert\", but only gpt2 and llama can be trained",
                    path.text);
    }
    int64_t context = run->model.positions;
    if (options->length == 0) {
        options->length = context < USUAL_LENGTH ? context : USUAL_LENGTH;
    }
    return options->length <= context ||
           FAIL("--length is %" PRId64 ", but the model has %" PRId64 " positions, by \"%s\"",
                options->length, context,
                run->model.kind == TRANSFORMER_GPT2 ? "n_positions" : "max_position_embeddings");
}

static bool build_module(lm_run *run) {
    const lm_options *options = &run->options;
    bool has_weights = false;
    if ((!run->state && options->model && !find_weights(options->model, &has_weights)) ||
        !succeeded(dp_module_create(DP_MODULE_OPTIONS(.seed = (uint64_t)options->training.seed),
                                    &run->handles.module))) {
        return false;
    }
    transformer model = run->model;
    model.recomputes = options->recompute;
    if (has_weights || run->state) {
        model.deviation = 0; /* Zeros take no time to draw. */
    }
    dp_module *module = run->handles.module;
    dp_value tokens = dp_input(module, "tokens", DP_I32, DP_SHAPE(options->length));
    dp_output(module, "logits", add_language_model(module, &model, tokens));
    return succeeded(dp_module_status(module)) &&
           (!has_weights || load_pretrained(module, &model, options->model));
}

bool run_read(lm_run *run) {
    const lm_options *options = &run->options;
    int64_t rows = rows_in_step(options);
    int64_t rows_wanted = run->rows_done + (options->steps - run->steps_done) * rows;
    dp_device_list devices;
    return succeeded(dp_resolve_devices(options->training.devices, &devices)) && read_model(run) &&
           corpus_open(options, run->model.vocabulary, rows_wanted, &run->data) &&
           (run->inputs = allocate(rows * options->length, sizeof(int32_t))) &&
           (run->targets = allocate(rows * options->length, sizeof(int32_t))) && build_module(run);
}

bool run_start_devices(lm_run *run) {
    const training_options *options = &run->options.training;
    const dp_parallel_options parallel = parallel_options_for(options, run->team.cluster);
    const dp_optimizer_options optimizer = optimizer_options_for(options);
    const dp_trainer_options trainer = trainer_options_for(options, DP_LOSS_CROSS_ENTROPY);
    return training_start(&run->handles, &parallel, &optimizer, &trainer) &&
           (!run->state ||
            succeeded(dp_checkpoint_load(run->handles.module, run->state,
                                         DP_LOAD_OPTIONS(.optimizer = run->handles.optimizer))));
}

bool run_recover(lm_run *run) {
    const training_options *options = &run->options.training;
    return should_recover(options, &run->handles) &&
           recover_training(options, DP_LOSS_CROSS_ENTROPY, &run->handles, &run->recovery);
}

void run_close(lm_run *run) {
    training_destroy(&run->handles);
    corpus_close(&run->data);
    free(run->inputs);
    free(run->targets);
    dp_checkpoint_destroy(run->state);
    json_decref(run->config);
    json_decref(run->notes);
    team_leave(&run->team);
}
