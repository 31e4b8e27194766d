/* Pairing a module's parameters with a file's tensors, and listing what is left over. */
#ifndef DP_IO_MATCH_H
#define DP_IO_MATCH_H

#include "runtime/io/checkpoint.h"
#include "runtime/io/mapping.h"

/* Sets sources[i] to parameter i's tensor, or to NULL if it has none that fits or is skipped. */
dp_status dp_match_parameters(const dp_checkpoint *checkpoint, const dp_module *module,
                              const dp_mapping *mapping, const dp_load_options *options,
                              const dp_stored_tensor **sources, dp_load_report *report);

#endif
