/* Models of opset 20 from a short text, whose statements end with semicolons:
 *
 *   input x float batch,3;          a word in a shape is a size that varies
 *   weight w float 2,3;             an initializer: 0.1, 0.2, ... unless values follow
 *   weight s int64 2 -1,6;          a scalar's shape is "."
 *   y,z = Split x _ axis=1;         "_" leaves an input out
 *   output y;
 *
 * An attribute is a float if it has a point, a list if it has a comma, and a string if it is a
 * word.
 */
#ifndef DPAR_TESTS_ONNX_SCRIPT_H
#define DPAR_TESTS_ONNX_SCRIPT_H

#include "tests/onnx/support/imports.h"

Onnx__ModelProto *model_from(const char *script);
void extend_graph(Onnx__GraphProto *graph, const char *script);

/* Writes it to "model.onnx" in the temporary folder. */
const char *file_from(const char *script);

#endif
