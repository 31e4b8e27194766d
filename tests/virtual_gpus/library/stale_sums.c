/* Keeping the results of all-reduces, to deliver them again in place of later ones. */
#include "tests/virtual_gpus/library/internal.h"

enum { SIZES = 16, MOST_BYTES = 1 << 16 };

typedef struct recording {
    _Atomic(vgpu_sums) mode;
    char *results;
    size_t sizes[SIZES];
} recording;

static recording recordings[VGPU_MAX_DEVICES];

void set_sums(int device, vgpu_sums sums) {
    recording *kept = &recordings[device];
    if (kept->results == NULL &&
        REAL(cudaMalloc)((void **)&kept->results, (size_t)SIZES * MOST_BYTES) != cudaSuccess) {
        give_up("cannot allocate memory for the results of all-reduces");
    }
    kept->mode = sums;
}

bool tampers_with_sums(int device) {
    return recordings[device].mode != VGPU_SUMS_FRESH;
}

void record_or_replay(int device, void *result, size_t bytes, cudaStream_t stream) {
    recording *kept = &recordings[device];
    const bool replays = kept->mode == VGPU_SUMS_STALE;
    size_t place = 0;
    while (place < SIZES && kept->sizes[place] != bytes && kept->sizes[place] != 0) {
        place++;
    }
    if (bytes > MOST_BYTES || place == SIZES || (replays && kept->sizes[place] == 0)) {
        give_up("cannot %s an all-reduce of %zu bytes", replays ? "replay" : "record", bytes);
    }
    kept->sizes[place] = bytes;
    char *copy = kept->results + place * MOST_BYTES;
    if (REAL(cudaMemcpyAsync)(replays ? result : copy, replays ? copy : result, bytes,
                              cudaMemcpyDeviceToDevice, stream) != cudaSuccess) {
        give_up("cannot copy the result of an all-reduce");
    }
}
