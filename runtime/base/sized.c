#include "runtime/base/sized.h"

#include "runtime/base/clock.h"
#include "runtime/base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { SIZE_FIELD = sizeof(uint64_t), LARGEST_STRUCT = 65536 };

static dp_status read_size(const void *theirs, size_t *size) {
    uint64_t stated = 0;
    memcpy(&stated, theirs, sizeof stated);
    /* No struct has ever ended within a field, or held nothing but its size, as a pointer does. */
    DP_REQUIRE(stated > SIZE_FIELD && stated <= LARGEST_STRUCT && stated % SIZE_FIELD == 0,
               "a struct's `size` is %" PRIu64 "; initialise it with DP_SIZED or its options macro",
               stated);
    *size = stated;
    return DP_OK;
}

dp_status dp_read_sized(const void *theirs, void *ours, size_t our_size) {
    memset(ours, 0, our_size);
    if (theirs == NULL) {
        return DP_OK;
    }
    size_t size = 0;
    DP_TRY(read_size(theirs, &size));
    for (size_t i = our_size; i < size; i++) {
        if (((const char *)theirs)[i] != 0) {
            return DP_FAIL(DP_ERROR_UNSUPPORTED, "an option is set that is newer than dpar %s",
                           dp_version());
        }
    }
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return DP_OK;
}

dp_status dp_write_sized(void *theirs, const void *ours, size_t our_size) {
    DP_REQUIRE(theirs != NULL, "the struct to fill is NULL");
    size_t size = 0;
    DP_TRY(read_size(theirs, &size));
    char *fields = (char *)theirs + SIZE_FIELD;
    memset(fields, 0, size - SIZE_FIELD);
    memcpy(fields, (const char *)ours + SIZE_FIELD,
           (size < our_size ? size : our_size) - SIZE_FIELD);
    return DP_OK;
}

dp_status dp_check_range(const char *name, int64_t value, int64_t largest) {
    DP_REQUIRE(value >= 0 && value <= largest, "`%s` is %" PRId64 ", but must be 0 to %" PRId64,
               name, value, largest);
    return DP_OK;
}

int64_t dp_timeout_or_default(int64_t milliseconds) {
    return milliseconds != 0 ? dp_min(milliseconds, DP_LONGEST_TIMEOUT_MS)
                             : DP_DEFAULT_TIMEOUT / DP_MILLISECOND;
}
