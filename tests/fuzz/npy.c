#include "tests/fuzz/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const file_bytes file = {"input", (const char *)data, .size = size};
    array parsed;
    if (parse_npy(&file, &parsed)) {
        use_array(&parsed);
    }
    if (parse_flat_npy(&file, &parsed)) {
        use_array(&parsed);
    }
    return 0;
}
