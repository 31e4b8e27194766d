/* The networks of the workloads. torch_models.py and jax_models.py have the peers' forms. */
#ifndef TESTS_BENCH_MODELS_H
#define TESTS_BENCH_MODELS_H

#include "tests/bench/cases.h"

/* Linear layers of the widths, with ReLU between them. */
extern const bench_model mlp_model;

/* add_cnn's blocks of the channels, and then an MLP. */
extern const bench_model cnn_model;

/* The widths are those of the input, the residual stream, a block's hidden layer and the output. */
extern const bench_model residual_mlp_model;

/* An LSTM encoder, whose last state starts an LSTM decoder. Each has its own embedding of the row's
 * tokens. The widths are the vocabulary, the layers on each side, and their width. */
extern const bench_model seq2seq_model;

/* These take colour images, and their one width is the number of classes. */
extern const bench_model resnet18_model;
extern const bench_model resnet50_model;
extern const bench_model mobilenet_model; /* version 1 */
extern const bench_model vgg_model;       /* two convolutions for each count of channels */

#endif
