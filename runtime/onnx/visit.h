/* The import of one node. As with a module's builder, the first failure sticks, and what is called
 * afterwards does no harm and returns NULL, zero or no value. */
#ifndef DP_ONNX_VISIT_H
#define DP_ONNX_VISIT_H

#include "runtime/onnx/obstacles.h"
#include "runtime/onnx/term.h"

/* What lasts from node to node. */
typedef struct dp_importer {
    dp_module *module;
    int64_t opset;
    dp_term *newest;
    int64_t term_count;
    int64_t lengths[DP_MAX_SYMBOLS]; /* what stands for each symbol in the module's shapes, or 0 */
    const char *length_names[DP_MAX_LENGTHS]; /* of those that the importer declared */
    int64_t declared_lengths[DP_MAX_LENGTHS];
    int64_t made_elements; /* of constants that the file does not hold */
} dp_importer;

typedef struct dp_visit {
    dp_importer *importer;
    dp_module *module;
    const Onnx__NodeProto *node; /* NULL for an input or an output */
    int32_t variant;             /* tells apart the operators that share a function */
    dp_term **inputs;            /* NULL where one is left out */
    dp_term **outputs;
    int32_t input_count;
    int32_t output_count;  /* at least 1 */
    bool used_row_numbers; /* set by an operator that has seen to its outputs' `numbering` */

    dp_status status; /* DP_ERROR_UNSUPPORTED for an obstacle */
    char reason[DP_REASON_BYTES];
} dp_visit;

/* Takes over the module's error, if it has one. */
bool dp_visit_ok(dp_visit *visit);

/* Makes a failure stick, with the thread's message, and returns whether all is well. */
bool dp_visit_keep(dp_visit *visit, dp_status status);
void dp_refuse(dp_visit *visit, const char *format, ...) DP_PRINTF(2, 3);

/* True if all is well and the condition holds, which is not evaluated otherwise. */
#define DP_NEED(visit, condition, ...)                                                             \
    (dp_visit_ok(visit) && ((condition) || (dp_refuse((visit), __VA_ARGS__), false)))

static inline dp_term *dp_optional_input(const dp_visit *visit, int32_t index) {
    return index < visit->input_count ? visit->inputs[index] : NULL;
}

/* A new term with no value yet, which the importer owns. */
dp_term *dp_new_term(dp_visit *visit, dp_element element, const dp_dims *dims);

/* The same with room for its numbers, of which there must be few. */
dp_term *dp_new_known(dp_visit *visit, dp_element element, const dp_dims *dims);
dp_term *dp_stored_term(dp_visit *visit, const Onnx__TensorProto *tensor, bool is_parameter);
dp_term *dp_known_real(dp_visit *visit, double real);
dp_term *dp_known_whole(dp_visit *visit, dp_size whole);
void dp_free_terms(dp_importer *importer);

/* Whether a result of this shape is small enough to be worked out at import. */
bool dp_is_small(const dp_dims *dims);

/* Counts a constant that the importer makes itself against the limit. */
bool dp_may_make(dp_visit *visit, int64_t elements);

/* Between a size in one row, and what stands for it in the module's shapes. */
int64_t dp_length_of(dp_visit *visit, dp_size size);
dp_size dp_size_of(dp_visit *visit, int64_t length);
dp_size dp_plus(dp_visit *visit, dp_size a, dp_size b);

#endif
