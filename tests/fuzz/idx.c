#include "tests/fuzz/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    array parsed;
    if (parse_idx(&(file_bytes){"input", (const char *)data, .size = size}, &parsed)) {
        use_array(&parsed);
    }
    return 0;
}
