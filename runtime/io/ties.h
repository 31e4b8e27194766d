/* A state dict lists a tied weight under each of its names, and a module knows only one. */
#ifndef DP_IO_TIES_H
#define DP_IO_TIES_H

#include "runtime/io/shards.h"
#include "runtime/module/graph.h"

/* Marks as `taken` each of the file's tensors that is a copy of a tied parameter's source.
 * `sources` has an entry for each parameter, which may be NULL. */
dp_status dp_take_tied_copies(const dp_shards *shards, const dp_module *module,
                              const dp_stored_tensor *const *sources, bool *taken);

#endif
