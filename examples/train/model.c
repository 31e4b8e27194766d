#include "examples/train/model.h"

#include "examples/common/mlp.h"
#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/weights.h"

#include <stdlib.h>

static bool create_module(const train_options *options, const schema *meaning, dp_module **module) {
    if (!succeeded(dp_module_create(DP_MODULE_OPTIONS(.seed = (uint64_t)options->training.seed),
                                    module))) {
        return false;
    }
    if (options->imported) {
        return imported_build(options->imported, meaning, *module);
    }
    int64_t widths[FLAG_LIST_CAPACITY + 2] = {meaning->input_count};
    int count = 1;
    for (int i = 0; i < options->hidden.count; i++) {
        widths[count++] = options->hidden.values[i];
    }
    widths[count++] = output_count(meaning);
    add_mlp(*module, widths, count, options->dropout);
    return true;
}

dp_loss_kind loss_for(const schema *meaning) {
    return meaning->regression ? DP_LOSS_MEAN_SQUARED_ERROR : DP_LOSS_CROSS_ENTROPY;
}

bool model_for_predicting(const train_options *options, const schema *meaning, training *model) {
    const dp_parallel_options parallel = parallel_options_for(&options->training, NULL);
    return create_module(options, meaning, &model->module) &&
           succeeded(dp_parallel_create(model->module, &parallel, &model->parallel));
}

bool model_for_training(const train_options *options, const schema *meaning, dp_cluster *cluster,
                        training *model) {
    const dp_parallel_options parallel = parallel_options_for(&options->training, cluster);
    const dp_trainer_options trainer = trainer_options_for(&options->training, loss_for(meaning));
    dp_optimizer_options optimizer = optimizer_options_for(&options->training);
    optimizer.kind = options->optimizer;
    optimizer.momentum = options->momentum;
    return create_module(options, meaning, &model->module) &&
           training_start(model, &parallel, &optimizer, &trainer);
}

bool model_load(const train_options *options, const dp_checkpoint *file, const char *path,
                bool may_grow, const training *model) {
    return options->imported ? succeeded(dp_checkpoint_load(model->module, file, NULL))
                             : load_weights(file, path, may_grow, model->module);
}

bool model_apply(const training *model, const dataset *data, int64_t stride, int64_t batch_rows,
                 row_visitor visit, void *user) {
    int64_t count = (data->rows + stride - 1) / stride;
    batch_rows = batch_rows < count ? batch_rows : count;
    float *features = allocate(batch_rows * data->columns, sizeof(float));
    dp_tensor *outputs = NULL; /* the first forward makes it, and the others reuse it */
    bool complete = features && succeeded(dp_set_mode(model->parallel, DP_MODE_EVAL));
    for (int64_t first = 0, rows = 0; complete && first < count; first += rows) {
        rows = batch_rows < count - first ? batch_rows : count - first;
        for (int64_t row = 0; complete && row < rows; row++) {
            complete = dataset_read(data, (first + row) * stride, &features[row * data->columns]);
        }
        dp_tensor *inputs = NULL;
        complete = complete &&
                   succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(rows, data->columns),
                                            features, &inputs)) &&
                   succeeded(dp_forward(model->parallel, &inputs, &outputs));
        dp_tensor_destroy(inputs);
        const float *values = dp_tensor_data(outputs);
        int64_t width = dp_tensor_shape(outputs).dims[1];
        for (int64_t row = 0; complete && row < rows; row++) {
            visit((first + row) * stride, &values[row * width], width, user);
        }
    }
    dp_tensor_destroy(outputs);
    free(features);
    return complete;
}
