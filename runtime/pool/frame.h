/* What passes between a server and its clients: frames of a fixed header and a payload, in the
 * machine's own byte order. The server sends a welcome, then one reply to each request. A frame
 * with a status other than DP_OK carries its message as the payload.
 *
 * If the module has lengths that vary, its welcome ends with the longest, as a dp_lengths, and each
 * request starts with its own. Any other module's frames are those of release 0.1.
 *
 * The checks here trust nothing in a frame, and bound its payload before any of that is read. */
#ifndef DP_POOL_FRAME_H
#define DP_POOL_FRAME_H

#include "runtime/pool/signature.h"

/* "dpa" and the protocol's version. */
#define DP_FRAME_MAGIC UINT32_C(0x31617064)

typedef enum dp_frame_kind {
    DP_FRAME_WELCOME = 1, /* a dp_signature_counts, then a dp_field for each input and output */
    DP_FRAME_REQUEST = 2, /* packed inputs */
    DP_FRAME_REPLY = 3    /* packed outputs */
} dp_frame_kind;

typedef struct dp_frame {
    uint32_t magic;
    uint32_t kind;
    uint64_t payload_bytes;
    int32_t status;
    int32_t rows; /* of a request, or of the batch that a reply ran in */
    int32_t route;
    int32_t device_index;
    int64_t timeout_us;
    uint64_t version;
} dp_frame;

/* What the lengths take in a welcome or a request. */
static inline size_t dp_lengths_bytes(const dp_signature *signature) {
    return dp_has_lengths(signature) ? sizeof(dp_lengths) : 0;
}

/* Each fails with DP_ERROR_CONNECTION. A request's lengths are read between the first two. */
dp_status dp_parse_request(const dp_frame *frame, const dp_signature *signature,
                           dp_request_options *options);
dp_status dp_check_request_size(const dp_frame *frame, const dp_signature *signature,
                                const dp_lengths *lengths);
dp_status dp_check_reply(const dp_frame *frame, const dp_signature *signature, dp_extent extent);
dp_status dp_check_welcome(const dp_frame *frame);

/* Reads a welcome's payload. The caller frees `signature->fields`, even after a failure. */
dp_status dp_parse_signature(const char *payload, size_t bytes, dp_signature *signature);
dp_status dp_encode_signature(const dp_signature *signature, dp_byte_buffer *payload);

#endif
