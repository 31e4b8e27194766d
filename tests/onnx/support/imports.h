/* Models and modules that last until the test ends. */
#ifndef DPAR_TESTS_ONNX_IMPORTS_H
#define DPAR_TESTS_ONNX_IMPORTS_H

#include "tests/support/support.h"

#include <dpar/onnx.h>
#include <onnx.pb-c.h>

dp_onnx *open_model(const char *path);
dp_module *imported(const char *path);

/* Opens the file and imports it into a new module, and returns the first failure. */
dp_status try_import(const char *path, dp_module **module);

/* In eval mode. */
rig start_evaluating(dp_module *module, int replicas);

const char *latest_plan(rig run);

Onnx__ModelProto *parse_model(const char *path);

/* Writes a temporary file, and returns its path. */
const char *write_model(const char *name, const Onnx__ModelProto *model);

/* Appends to a list of pointers, leaving the old list as it is. */
#define APPEND(list, count, item) ((list) = grown_list((list), (count)), (list)[(count)++] = (item))
void *grown_list(const void *list, size_t count);

#endif
