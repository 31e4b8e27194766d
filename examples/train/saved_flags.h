/* Flags' values as a JSON array of arguments, for a resumed run to take over. */
#ifndef EXAMPLES_TRAIN_SAVED_FLAGS_H
#define EXAMPLES_TRAIN_SAVED_FLAGS_H

#include "examples/common/flags.h"

#include <jansson.h>

/* A new array. */
json_t *save_flags(const flag *flags, size_t count);

/* `saved` may be NULL, and must outlive the variables. A mistake exits as in parse_flags. */
void restore_flags(const json_t *saved, const char *summary, const flag *flags, size_t count);

#endif
