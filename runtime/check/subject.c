#include "runtime/check/subject.h"

#include "runtime/backend/kernels/random.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"

#include <float.h>
#include <math.h>

dp_status dp_read_check_options(const dp_check_options *given, const char *devices,
                                double tolerance, dp_check_options *options) {
    DP_TRY(DP_READ_OPTIONS(given, *options));
    DP_REQUIRE(options->tolerance >= 0 && isfinite(options->tolerance) && options->step >= 0 &&
                   isfinite(options->step) && options->probes >= 0,
               "`tolerance`, `step` and `probes` must be finite and not negative");
    options->devices = options->devices != NULL ? options->devices : devices;
    options->tolerance = options->tolerance != 0 ? options->tolerance : tolerance;
    options->step = options->step != 0 ? options->step : 1.0 / 256;
    options->probes = options->probes != 0 ? options->probes : 32;
    return DP_OK;
}

double dp_largest_magnitude(const dp_tensor *tensor) {
    const float *values = dp_floats_of(tensor);
    double largest = 0;
    for (int64_t i = dp_element_count(tensor) - 1; i >= 0; i--) {
        largest = isfinite(values[i]) ? fmax(largest, fabsf(values[i])) : largest;
    }
    return largest;
}

double dp_gradient_scale(const dp_subject *subject, int32_t variable) {
    return fmax(dp_largest_magnitude(subject->gradients[variable]),
                16 * FLT_EPSILON * subject->largest_gradient / subject->options.tolerance);
}

static dp_status start_handles(dp_subject *subject) {
    const dp_check_options *options = &subject->options;
    DP_TRY(dp_parallel_create(subject->module, DP_PARALLEL_OPTIONS(.devices = options->devices),
                              &subject->parallel));
    if (options->loss == NULL) {
        return dp_set_mode(subject->parallel,
                           options->training ? DP_MODE_TRAIN : DP_MODE_EVAL_WITH_GRADIENTS);
    }
    dp_trainer_options trainer;
    DP_TRY(DP_READ_OPTIONS(options->loss, trainer));
    trainer.size = sizeof trainer;
    trainer.accumulate = 1;
    trainer.keep_gradients = 1;
    DP_TRY(dp_optimizer_create(
        subject->parallel, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = DP_ZERO),
        &subject->optimizer));
    return dp_trainer_create(subject->optimizer, &trainer, &subject->trainer);
}

static dp_status copy_input(dp_subject *subject, int32_t index, const dp_tensor *given) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    DP_TRY(dp_get_input_info(subject->module, index, &info));
    DP_REQUIRE(given != NULL && dp_tensor_device(given).kind == DP_DEVICE_CPU &&
                   dp_tensor_dtype(given) != DP_BF16,
               "input \"%s\" must be a host tensor, of f32 or of integers", info.name);
    dp_variable *variable = &subject->variables[index];
    variable->name = info.name;
    DP_TRY(dp_tensor_create(dp_cpu(), dp_tensor_dtype(given), dp_tensor_shape(given),
                            &variable->values));
    subject->inputs[index] = variable->values;
    return dp_tensor_copy(variable->values, given);
}

static dp_status copy_parameter(dp_module *module, int32_t index, dp_variable *variable) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    DP_TRY(dp_get_parameter_info(module, index, &info));
    DP_TRY(dp_tensor_create(dp_cpu(), DP_F32, info.shape, &variable->values));
    DP_TRY(dp_get_parameter(module, info.name, dp_floats_of(variable->values),
                            dp_element_count(variable->values)));
    variable->name = info.name;
    variable->is_parameter = true;
    variable->has_gradient = info.kind == DP_PARAMETER_WEIGHT && !info.frozen;
    return DP_OK;
}

static dp_status make_arrays(dp_subject *subject, dp_tensor *const *inputs) {
    int32_t input_count = dp_input_count(subject->module);
    int32_t variables = input_count + dp_parameter_count(subject->module);
    int32_t results = subject->trainer != NULL ? 1 : dp_output_count(subject->module);
    DP_NEW(subject->variables, variables);
    DP_NEW(subject->inputs, variables);
    DP_NEW(subject->gradients, variables);
    DP_NEW(subject->results, results);
    DP_NEW(subject->earlier_results, results);
    DP_NEW(subject->weights, results);
    subject->variable_count = variables;
    subject->result_count = results;
    for (int32_t i = 0; i < variables; i++) {
        DP_TRY(i < input_count
                   ? copy_input(subject, i, inputs[i])
                   : copy_parameter(subject->module, i - input_count, &subject->variables[i]));
    }
    return DP_OK;
}

static dp_status evaluate_loss(dp_subject *subject) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    DP_TRY(dp_train_step(subject->trainer, subject->inputs, subject->options.targets));
    DP_TRY(dp_get_metrics(subject->optimizer, &metrics));
    if (subject->results[0] == NULL) {
        DP_TRY(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(1), subject->results));
    }
    *dp_floats_of(subject->results[0]) = (float)metrics.loss;
    return DP_OK;
}

dp_status dp_subject_evaluate(dp_subject *subject) {
    dp_tensor **oldest = subject->earlier_results;
    subject->earlier_results = subject->results;
    subject->results = oldest;
    return subject->trainer != NULL
               ? evaluate_loss(subject)
               : dp_forward(subject->parallel, subject->inputs, subject->results);
}

static dp_status draw_weights(dp_subject *subject, int32_t result) {
    if (dp_tensor_dtype(subject->results[result]) != DP_F32) {
        return DP_OK;
    }
    dp_tensor **weights = &subject->weights[result];
    DP_TRY(dp_tensor_create(dp_cpu(), DP_F32, dp_tensor_shape(subject->results[result]), weights));
    for (int64_t i = dp_element_count(*weights) - 1; i >= 0; i--) {
        float uniform = dp_uniform(dp_philox(0, (uint64_t)result, (uint64_t)i).word[0]);
        dp_floats_of(*weights)[i] = subject->trainer != NULL ? 1 : 2 * uniform - 1;
    }
    return DP_OK;
}

static dp_status find_gradients(dp_subject *subject) {
    for (int32_t i = 0; i < subject->result_count; i++) {
        DP_TRY(draw_weights(subject, i));
    }
    if (subject->trainer == NULL) {
        DP_TRY(dp_backward(subject->parallel, subject->weights, subject->gradients));
    }
    for (int32_t i = 0; i < subject->variable_count; i++) {
        dp_variable *variable = &subject->variables[i];
        dp_tensor **gradient = &subject->gradients[i];
        if (variable->has_gradient) {
            DP_TRY(dp_tensor_create(dp_cpu(), DP_F32, dp_tensor_shape(variable->values), gradient));
            DP_TRY(dp_get_gradient(subject->parallel, variable->name, dp_floats_of(*gradient),
                                   dp_element_count(*gradient)));
        }
        variable->has_gradient = *gradient != NULL;
        if (variable->has_gradient) {
            subject->largest_gradient =
                fmax(subject->largest_gradient, dp_largest_magnitude(*gradient));
        }
    }
    return DP_OK;
}

dp_status dp_subject_open(dp_subject *subject, dp_module *module, dp_tensor *const *inputs,
                          const dp_check_options *options) {
    *subject = (dp_subject){.module = module, .options = *options};
    DP_REQUIRE_POINTER(module);
    DP_REQUIRE_POINTER(inputs);
    DP_TRY(start_handles(subject));
    DP_TRY(make_arrays(subject, inputs));
    DP_TRY(dp_subject_evaluate(subject));
    return find_gradients(subject);
}

static dp_status write_parameter(const dp_subject *subject, const dp_variable *variable) {
    return variable->is_parameter
               ? dp_set_parameter(subject->module, variable->name, dp_floats_of(variable->values),
                                  dp_element_count(variable->values))
               : DP_OK;
}

dp_status dp_subject_move(dp_subject *subject, const dp_variable *variable, int64_t index,
                          float value) {
    dp_floats_of(variable->values)[index] = value;
    return write_parameter(subject, variable);
}

dp_status dp_subject_stop(dp_subject *subject) {
    if (subject->parallel == NULL) {
        return DP_OK;
    }
    dp_trainer_destroy(subject->trainer);
    dp_optimizer_destroy(subject->optimizer);
    dp_parallel_destroy(subject->parallel);
    subject->parallel = NULL;
    dp_status first = DP_OK;
    for (int32_t i = 0; i < subject->variable_count; i++) {
        dp_status status = write_parameter(subject, &subject->variables[i]);
        first = first != DP_OK ? first : status;
    }
    return first;
}

static void destroy_tensors(dp_tensor **tensors, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        dp_tensor_destroy(tensors[i]);
    }
    free(tensors);
}

dp_status dp_subject_close(dp_subject *subject, dp_status status) {
    dp_error failure;
    dp_error_keep(&failure, status);
    dp_status stopped = dp_subject_stop(subject);
    for (int32_t i = 0; i < subject->variable_count; i++) {
        dp_tensor_destroy(subject->variables[i].values);
    }
    free(subject->variables);
    free(subject->inputs);
    destroy_tensors(subject->gradients, subject->variable_count);
    destroy_tensors(subject->results, subject->result_count);
    destroy_tensors(subject->earlier_results, subject->result_count);
    destroy_tensors(subject->weights, subject->result_count);
    return status != DP_OK ? dp_error_raise(&failure) : stopped;
}
