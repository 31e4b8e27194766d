#include "runtime/device/peer.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/cuda/discovery.h"
#include "runtime/device/device_call.h"

#include <string.h>

enum { PATTERN_WORDS = 1 << 16, PATTERN_BYTES = PATTERN_WORDS * sizeof(uint32_t) };
enum { UNTRIED, SOUND, UNSOUND };
enum { MOST_PEERS = 8 }; /* of one GPU, without NVSwitch */

static _Atomic char verdicts[DP_MAX_DEVICES][DP_MAX_DEVICES];

typedef struct trial {
    dp_device from;
    dp_device to;
    dp_time timeout;
    void *source;
    void *destination;
    uint32_t *words;
    bool from_opened; /* each end's link to the other, by this trial */
    bool to_opened;
} trial;

static uint32_t pattern_at(uint32_t i) {
    return (i + 1) * 2654435761U;
}

static dp_status reach_destination(const dp_device_call *device_call, void *context) {
    trial *test = context;
    return device_call->backend->reach_peer(test->from, test->to, &test->from_opened);
}

static dp_status copy_directly(const dp_device_call *device_call, void *context) {
    trial *test = context;
    const dp_backend *backend = device_call->backend;
    dp_deadline deadline = device_call->deadline;
    dp_deadline_restart(&deadline, test->timeout);
    DP_TRY(backend->reach_peer(test->to, test->from, &test->to_opened));
    DP_TRY(backend->copy(test->destination, test->to, test->source, test->from, PATTERN_BYTES,
                         device_call->stream));
    return dp_wait_for_stream(backend, device_call->stream, &deadline);
}

static dp_status send_pattern(trial *test, bool *sound) {
    DP_NEW(test->words, PATTERN_WORDS);
    for (uint32_t i = 0; i < PATTERN_WORDS; i++) {
        test->words[i] = pattern_at(i);
    }
    DP_TRY(dp_device_allocate(test->from, false, PATTERN_BYTES, &test->source));
    DP_TRY(dp_device_allocate(test->to, false, PATTERN_BYTES, &test->destination));
    DP_TRY(dp_device_copy(test->source, test->from, test->words, dp_cpu(), PATTERN_BYTES));
    DP_TRY(dp_call_on_device(test->from, reach_destination, test));
    DP_TRY(dp_call_on_device(test->to, copy_directly, test));
    DP_TRY(dp_device_copy(test->words, dp_cpu(), test->destination, test->to, PATTERN_BYTES));
    *sound = true;
    for (uint32_t i = 0; i < PATTERN_WORDS; i++) {
        *sound = *sound && test->words[i] == pattern_at(i);
    }
    return DP_OK;
}

static dp_status leave_peer(const dp_device_call *device_call, void *peer) {
    return device_call->backend->leave_peer(*(const dp_device *)peer);
}

/* Where a GPU cannot have all the others as peers, NCCL and the host program need its slots more.
 * The driver then stages our copies through the host. */
static void free_scarce_slots(trial *test) {
    dp_system_info system;
    if (dp_describe_system(&system) != DP_OK || system.gpu_count - 1 <= MOST_PEERS) {
        return;
    }
    if (test->from_opened) {
        (void)dp_call_on_device(test->from, leave_peer, &test->to);
    }
    if (test->to_opened) {
        (void)dp_call_on_device(test->to, leave_peer, &test->from);
    }
}

static dp_status try_pair(dp_device from, dp_device to, dp_time timeout, bool *sound) {
    trial test = {.from = from, .to = to, .timeout = timeout};
    dp_gpu_order_acquire();
    dp_status status = send_pattern(&test, sound);
    /* Freeing would wait for a copy that never ends. */
    if (status != DP_ERROR_TIMEOUT) {
        dp_device_release(from, false, test.source);
        dp_device_release(to, false, test.destination);
        free_scarce_slots(&test);
    }
    dp_gpu_order_release();
    free(test.words);
    if (status != DP_OK) {
        dp_set_message("a peer copy from cuda:%d to cuda:%d: %s%s", from.index, to.index,
                       dp_last_error(), status == DP_ERROR_TIMEOUT ? " (" DP_PEER_ADVICE ")" : "");
    }
    return status;
}

/* As NCCL reads these variables. */
bool dp_peer_transfers_disabled(void) {
    const char *disable = secure_getenv("NCCL_P2P_DISABLE");
    const char *level = secure_getenv("NCCL_P2P_LEVEL");
    return (disable != NULL && strtol(disable, NULL, 0) == 1) ||
           (level != NULL && (strcmp(level, "LOC") == 0 || strcmp(level, "0") == 0));
}

static dp_status query_access(dp_device from, dp_device to, int32_t *can) {
#if DP_WITH_CUDA
    return dp_cuda_can_access_peer(from.index, to.index, can);
#else
    (void)from;
    (void)to;
    *can = 0;
    return DP_OK;
#endif
}

/* GPUs that have no peer access copy through the host anyway, so they may still be tried. */
static dp_status judge_pair(dp_device from, dp_device to, dp_time timeout, bool *sound) {
    int32_t forbidden = 0;
    if (dp_peer_transfers_disabled()) {
        DP_TRY(query_access(from, to, &forbidden));
    }
    *sound = false;
    return forbidden ? DP_OK : try_pair(from, to, timeout, sound);
}

dp_status dp_peer_copy_is_sound(dp_device from, dp_device to, dp_time timeout, bool *sound) {
    if (from.index >= DP_MAX_DEVICES || to.index >= DP_MAX_DEVICES) {
        return judge_pair(from, to, timeout, sound);
    }
    _Atomic char *verdict = &verdicts[from.index][to.index];
    if (*verdict == UNTRIED) {
        DP_TRY(judge_pair(from, to, timeout, sound));
        *verdict = *sound ? SOUND : UNSOUND;
    }
    *sound = *verdict == SOUND;
    return DP_OK;
}

static dp_status copy_through_host(void *to, dp_device to_device, const void *from,
                                   dp_device from_device, size_t bytes) {
    void *staging = NULL;
    DP_TRY(dp_allocate_aligned(bytes, &staging));
    dp_status status = dp_device_copy(staging, dp_cpu(), from, from_device, bytes);
    if (status == DP_OK) {
        status = dp_device_copy(to, to_device, staging, dp_cpu(), bytes);
    }
    free(staging);
    return status;
}

dp_status dp_copy_between(void *to, dp_device to_device, const void *from, dp_device from_device,
                          size_t bytes) {
    bool direct = true;
    if (dp_is_gpu(to_device) && dp_is_gpu(from_device) && to_device.index != from_device.index) {
        DP_TRY(dp_peer_copy_is_sound(from_device, to_device, DP_DEFAULT_TIMEOUT, &direct));
    }
    return (direct ? dp_device_copy : copy_through_host)(to, to_device, from, from_device, bytes);
}

static dp_status check_pair(dp_device from, dp_device to) {
    DP_TRY(dp_check_device(from));
    DP_TRY(dp_check_device(to));
    DP_REQUIRE(dp_is_gpu(from) && dp_is_gpu(to) && from.index != to.index,
               "peers are two different GPUs, not %s and %s", dp_device_label(from).text,
               dp_device_label(to).text);
    return DP_OK;
}

static dp_status can_access_peer(dp_device from, dp_device to, int32_t *can) {
    DP_REQUIRE_POINTER(can);
    DP_TRY(check_pair(from, to));
    return query_access(from, to, can);
}

static dp_status check_peer_copy(dp_device from, dp_device to) {
    bool sound = false;
    DP_TRY(check_pair(from, to));
    DP_TRY(try_pair(from, to, 10 * DP_SECOND, &sound));
    if (!sound) {
        return DP_FAIL(
            DP_ERROR_DEVICE,
            "a peer copy from cuda:%d to cuda:%d reported success, but delivered wrong data",
            from.index, to.index);
    }
    return DP_OK;
}

dp_status dp_can_access_peer(dp_device from, dp_device to, int32_t *can) {
    return DP_PUBLIC(can_access_peer(from, to, can));
}

dp_status dp_verify_peer_copy(dp_device from, dp_device to) {
    return DP_PUBLIC(check_peer_copy(from, to));
}
