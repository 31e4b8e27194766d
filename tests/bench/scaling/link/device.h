/* The modelled link's work on the GPU. Each function returns NULL, or what went wrong. */
#ifndef TESTS_BENCH_SCALING_LINK_DEVICE_H
#define TESTS_BENCH_SCALING_LINK_DEVICE_H

#include "tests/bench/scaling/link/control.h"
#include "tests/bench/scaling/link/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Values that are only copied count as bytes, whatever their type. */
typedef enum link_type { LINK_BYTES, LINK_BF16, LINK_F32, LINK_F64 } link_type;

typedef struct link_call {
    link_message message;
    const void *send;
    void *receive;
    int32_t rank;
    int32_t size; /* of the communicator */
    link_type type;
    float factor; /* that makes the reduction of one rank's value */
} link_call;

/* As in NCCL, a group's calls on one communicator and stream are one kernel, as far as they fit. */
enum { LINK_KERNEL_CALLS = 32 };
typedef struct link_batch {
    int32_t count;
    link_call calls[LINK_KERNEL_CALLS];
} link_batch;

/* Takes the calling thread's GPU for all that follows, and loads the kernel. */
const char *link_open_device(void);

/* These need an idle GPU. The second also clears the tally. */
const char *link_upload(const link_settings *settings);
const char *link_take_tally(link_tally *tally);

/* From any thread. In a graph the grid is `captured_blocks`, and those that the link of the moment
 * has no use for end at once. */
const char *link_launch(const link_batch *queued, int32_t blocks, int32_t captured_blocks,
                        void *stream);

#ifdef __cplusplus
}
#endif

#endif
