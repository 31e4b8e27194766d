/* Turns the options into a model on its devices. Call training_destroy also after a failure. */
#ifndef EXAMPLES_TRAIN_MODEL_H
#define EXAMPLES_TRAIN_MODEL_H

#include "examples/common/training.h"
#include "examples/train/columns/schema.h"
#include "examples/train/dataset.h"
#include "examples/train/options.h"

/* The module and its parallel handle, with no optimizer. */
bool model_for_predicting(const train_options *options, const schema *meaning, training *model);
bool model_for_training(const train_options *options, const schema *meaning, dp_cluster *cluster,
                        training *model);

dp_loss_kind loss_for(const schema *meaning);

/* Takes the weights of --init or --predict; see load_weights. */
bool model_load(const train_options *options, const dp_checkpoint *file, const char *path,
                bool may_grow, const training *model);

/* Hands the outputs of every `stride`-th row to `visit`, in order, with dropout off. */
typedef void (*row_visitor)(int64_t row, const float *outputs, int64_t count, void *user);
bool model_apply(const training *model, const dataset *data, int64_t stride, int64_t batch_rows,
                 row_visitor visit, void *user);

#endif
