#include "runtime/onnx/visit.h"

#include "runtime/base/memory.h"
#include "runtime/onnx/ramps.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_TERMS = 1 << 20, MAX_MADE_ELEMENTS = 1 << 24, MAX_LENGTH_OFFSET = 1 << 19 };

bool dp_visit_keep(dp_visit *visit, dp_status status) {
    if (visit->status == DP_OK && status != DP_OK) {
        visit->status = status == DP_ERROR_ARGUMENT ? DP_ERROR_UNSUPPORTED : status;
        (void)snprintf(visit->reason, sizeof visit->reason, "%s", dp_last_error());
    }
    return visit->status == DP_OK;
}

bool dp_visit_ok(dp_visit *visit) {
    return visit->status == DP_OK && dp_visit_keep(visit, dp_module_status(visit->module));
}

void dp_refuse(dp_visit *visit, const char *format, ...) {
    if (dp_visit_ok(visit)) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(visit->reason, sizeof visit->reason, format, arguments);
        va_end(arguments);
        visit->status = DP_ERROR_UNSUPPORTED;
    }
}

static bool check_dims(dp_visit *visit, const dp_dims *dims) {
    dp_size bound = dp_fixed(1);
    for (int32_t i = 0; i < dims->rank; i++) {
        const dp_size size = dims->sizes[i];
        if (!DP_NEED(visit, !size.is_unknown && size.factor >= 0,
                     "the shape %s has a size that is negative, or cannot be worked out",
                     dp_dims_label(dims).text)) {
            return false;
        }
        bound = size.factor > 0 ? dp_times(bound, size) : bound;
    }
    return DP_NEED(visit, !bound.is_unknown && bound.factor <= DP_MAX_ELEMENTS,
                   "the shape %s has over 2^44 elements", dp_dims_label(dims).text) &&
           DP_NEED(visit, bound.powers[DP_BATCH_SYMBOL] <= 1,
                   "the shape %s pairs rows with each other, and a replica sees only its own",
                   dp_dims_label(dims).text);
}

dp_term *dp_new_term(dp_visit *visit, dp_element element, const dp_dims *dims) {
    if (!check_dims(visit, dims) ||
        !DP_NEED(visit, visit->importer->term_count++ < MAX_TERMS,
                 "the model passes the limit of 2^20 intermediate tensors")) {
        return NULL;
    }
    dp_term *term = dp_allocate(1, sizeof *term);
    if (term == NULL) {
        dp_visit_keep(visit, DP_ERROR_OUT_OF_MEMORY);
        return NULL;
    }
    *term = (dp_term){.element = element,
                      .dims = *dims,
                      .outer = dp_fixed(1),
                      .node = visit->node,
                      .older = visit->importer->newest};
    for (int32_t i = 0; i < DP_MAX_SOURCES; i++) {
        term->sources[i] = dp_optional_input(visit, i);
    }
    visit->importer->newest = term;
    return term;
}

bool dp_is_small(const dp_dims *dims) {
    int64_t count = dp_fixed_count(dims);
    return count >= 0 && count <= DP_MAX_KNOWN;
}

dp_term *dp_new_known(dp_visit *visit, dp_element element, const dp_dims *dims) {
    dp_term *term = dp_new_term(visit, element, dims);
    if (term == NULL) {
        return NULL;
    }
    term->numbers = dp_allocate((size_t)dp_fixed_count(dims), sizeof(dp_number));
    return dp_visit_keep(visit, term->numbers != NULL ? DP_OK : DP_ERROR_OUT_OF_MEMORY) ? term
                                                                                        : NULL;
}

static dp_term *known_scalar(dp_visit *visit, dp_element element, dp_number number) {
    dp_term *term = dp_new_known(visit, element, &(dp_dims){0});
    if (term != NULL) {
        term->numbers[0] = number;
        term->is_zero = number.real == 0 && dp_size_is(number.whole, 0);
    }
    return term;
}

dp_term *dp_known_real(dp_visit *visit, double real) {
    return known_scalar(visit, DP_REAL, (dp_number){.real = real});
}

dp_term *dp_known_whole(dp_visit *visit, dp_size whole) {
    return known_scalar(visit, DP_WHOLE, (dp_number){.whole = whole});
}

dp_term *dp_stored_term(dp_visit *visit, const Onnx__TensorProto *tensor, bool is_parameter) {
    dp_element element = dp_element_of(tensor->data_type);
    if (!DP_NEED(visit, element != DP_NO_ELEMENT, "tensors of type %s",
                 dp_onnx_type_name(tensor->data_type)) ||
        !DP_NEED(visit, tensor->n_dims <= DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
        return NULL;
    }
    dp_dims dims = {.rank = (int32_t)tensor->n_dims};
    for (int32_t i = 0; i < dims.rank; i++) {
        dims.sizes[i] = dp_fixed(tensor->dims[i]);
    }
    dp_term *term = (dp_is_small(&dims) ? dp_new_known : dp_new_term)(visit, element, &dims);
    if (term == NULL) {
        return NULL;
    }
    int64_t count = dp_stored_count(tensor);
    term->stored = tensor;
    term->node = NULL;
    term->is_parameter = is_parameter && dp_is_trainable(tensor);
    for (int64_t i = 0; term->numbers != NULL && i < count; i++) {
        term->numbers[i] = element == DP_REAL
                               ? (dp_number){.real = dp_stored_real(tensor, i)}
                               : (dp_number){.whole = dp_fixed(dp_stored_whole(tensor, i))};
    }
    term->is_zero = !term->is_parameter;
    for (int64_t i = 0; term->is_zero && i < count; i++) {
        term->is_zero = dp_stored_real(tensor, i) == 0;
    }
    return dp_with_ramp(term, dp_constant_ramp(term));
}

void dp_free_terms(dp_importer *importer) {
    while (importer->newest != NULL) {
        dp_term *term = importer->newest;
        importer->newest = term->older;
        free(term->numbers);
        free(term);
    }
}

bool dp_may_make(dp_visit *visit, int64_t elements) {
    visit->importer->made_elements += dp_min(elements, MAX_MADE_ELEMENTS + 1);
    return DP_NEED(visit, visit->importer->made_elements <= MAX_MADE_ELEMENTS,
                   "the model's ranges and tables of indices pass the limit of 2^24 elements");
}

int64_t dp_length_of(dp_visit *visit, dp_size size) {
    if (dp_is_fixed(size)) {
        return size.factor;
    }
    for (int32_t i = DP_BATCH_SYMBOL + 1; i < DP_MAX_SYMBOLS; i++) {
        int64_t length = dp_same_symbols(size, dp_symbol(i)) && size.factor > 0
                             ? dp_length_times(visit->importer->lengths[i], size.factor)
                             : 0;
        if (length != 0) {
            return length;
        }
    }
    dp_refuse(visit, "the size %s, which is no multiple of one length",
              dp_dims_label(&(dp_dims){1, {size}}).text);
    return 1;
}

dp_size dp_size_of(dp_visit *visit, int64_t length) {
    int64_t *lengths = visit->importer->lengths;
    if (length >= 0) {
        return dp_fixed(length);
    }
    for (int32_t i = DP_BATCH_SYMBOL + 1; i < DP_MAX_SYMBOLS; i++) {
        if (lengths[i] == 0 || lengths[i] == length) {
            lengths[i] = length;
            return dp_symbol(i);
        }
    }
    dp_refuse(visit, "more than %d different sizes that vary", DP_MAX_SYMBOLS - 1);
    return dp_unknown_size();
}

/* A length with a constant added is a symbol of its own. */
dp_size dp_plus(dp_visit *visit, dp_size a, dp_size b) {
    if (dp_same_symbols(a, b)) {
        a.is_unknown = __builtin_add_overflow(a.factor, b.factor, &a.factor);
        return dp_times(a, dp_fixed(1));
    }
    const dp_size constant = dp_is_fixed(a) ? a : b;
    const dp_size length = dp_is_fixed(a) ? b : a;
    if (dp_size_is(constant, 0)) {
        return length;
    }
    if (!dp_is_fixed(constant) || length.is_unknown || length.factor < 0 || dp_has_batch(length) ||
        constant.factor >= MAX_LENGTH_OFFSET || constant.factor <= -MAX_LENGTH_OFFSET) {
        return dp_unknown_size();
    }
    return dp_size_of(visit, dp_length_of(visit, length) + constant.factor);
}
