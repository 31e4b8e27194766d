/* What the manual's samples take for granted. A sample may declare any of these again. */
#ifndef DPAR_TESTS_DOCS_CONTEXT_H
#define DPAR_TESTS_DOCS_CONTEXT_H

#include <dpar/dpar.h>
#include <stdio.h>

extern dp_module *net;
extern dp_parallel *parallel;
extern dp_optimizer *optimizer;
extern dp_trainer *trainer;
extern dp_loader *loader;
extern dp_checkpoint *file;
extern dp_pool *pool;
extern dp_reply reply;
extern dp_tensor *images, *labels, *logits, *logits_gradient, *row, *rows;
extern dp_value x, ids, tokens;
extern const dp_operation square, huber;
extern struct DLManagedTensor *managed;

dp_value encode(dp_module *module, dp_value input);
dp_value decode(dp_module *module, dp_value code);

#endif
