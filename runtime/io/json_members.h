/* Reading a JSON object one member at a time. Jansson's tree of a whole header takes a kilobyte for
 * each tensor, which for a large model outgrows the CPU's caches. */
#ifndef DP_IO_JSON_MEMBERS_H
#define DP_IO_JSON_MEMBERS_H

#include "runtime/base/error.h"

#include <jansson.h>

/* Jansson leaves the text empty after some of its failed allocations. */
static inline bool dp_json_ran_out_of_memory(const json_error_t *error) {
    return error->text[0] == '\0' || json_error_code(error) == json_error_out_of_memory;
}

/* The key and the value last only for the call, unless it takes a reference. */
typedef dp_status (*dp_member_reader)(void *context, const char *key, json_t *value);

/* `text` must be one object. `first_byte` is its place in the file, for messages. A key that is
 * repeated within a value is refused; one repeated among the members is left to `read`. */
dp_status dp_read_json_members(const char *text, size_t length, size_t first_byte,
                               dp_member_reader read, void *context);

#endif
