/* dpar: data-parallel training and inference for C and C++. This header includes all the others
 * but dlpack.h, mpi.h and onnx.h.
 *
 * Rules that hold everywhere, unless a function's comment says otherwise:
 * - A function that can fail returns a dp_status; dp_last_error() then gives the cause.
 * - Arguments come in one order: what the call acts on, its inputs, its options, its results.
 * - The caller owns each handle that a call makes, and releases it with the matching destroy. If
 *   the call fails, the handle is NULL. Handles may be destroyed in any order, and destroying NULL
 *   does nothing.
 * - Strings, option structs and arrays are read during the call and not kept.
 * - Any thread may call any function. Calls on one module, and on the handles made from it, take
 *   turns. A handle must not be destroyed while another thread is using it.
 * - No call changes the calling thread's CUDA device or context.
 *
 * Later releases may add functions, statuses, enumerators, and fields at the end of a struct that
 * starts with its size. Other structs never change. Names with "detail" are not part of the API. */
#ifndef DPAR_DPAR_H
#define DPAR_DPAR_H

#include <dpar/attention.h>
#include <dpar/check.h>
#include <dpar/checkpoint.h>
#include <dpar/client.h>
#include <dpar/cluster.h>
#include <dpar/convolution.h>
#include <dpar/device.h>
#include <dpar/layers.h>
#include <dpar/loader.h>
#include <dpar/losses.h>
#include <dpar/math.h>
#include <dpar/module.h>
#include <dpar/normalization.h>
#include <dpar/operation.h>
#include <dpar/optimizer.h>
#include <dpar/parallel.h>
#include <dpar/pool.h>
#include <dpar/primitives.h>
#include <dpar/recurrent.h>
#include <dpar/resampling.h>
#include <dpar/rescue.h>
#include <dpar/status.h>
#include <dpar/tensor.h>
#include <dpar/trace.h>
#include <dpar/trainer.h>
#include <dpar/views.h>

#endif
