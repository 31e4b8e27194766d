/* Starting the replicas' traces, and writing them to one file. */
#include "runtime/replica/trace.h"
#include "runtime/base/sized.h"
#include "runtime/parallel/handle.h"

#include <dpar/trace.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static dp_status start_trace(dp_worker *worker, const void *arguments) {
    const int32_t *capacity = arguments;
    return dp_replica_start_trace(&worker->replica, *capacity);
}

static dp_status resolve_trace(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_resolve_trace(&worker->replica);
}

static dp_status stop_trace(dp_worker *worker, const void *arguments) {
    (void)arguments;
    dp_replica_stop_trace(&worker->replica);
    return DP_OK;
}

static dp_status start(dp_parallel *parallel, const dp_trace_options *options) {
    dp_trace_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(DP_CHECK_RANGE(&settings, spans, 1000000));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    const int32_t capacity = settings.spans != 0 ? (int32_t)settings.spans : 4096;
    dp_status status =
        dp_dispatch(&parallel->workers, DP_JOB_WITH(start_trace, DP_JOB_SETUP, capacity));
    if (status != DP_OK && !dp_alarm_raised(&parallel->workers.alarm)) {
        dp_dispatch_regardless(&parallel->workers, DP_JOB(stop_trace, DP_JOB_STEP));
    }
    return status;
}

/* The format counts microseconds. An exponent keeps the locale's decimal mark out of it. */
static void write_span(FILE *file, int32_t device, const dp_span *span, dp_time origin) {
    (void)fprintf(file,
                  ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64
                  "e-3,\"dur\":%" PRId64 "e-3,\"args\":{\"step\":%" PRId64 ",\"bytes\":%zu}}",
                  span->name, device + 1, device * DP_TRACKS + (int)span->track + 1,
                  span->begin.time - origin, span->end.time - span->begin.time, span->step,
                  span->bytes);
}

static void write_device(FILE *file, const dp_worker *worker, dp_time origin) {
    static const char *const tracks[DP_TRACKS] = {"uploads", "compute", "collectives"};
    const dp_replica *replica = &worker->replica;
    int32_t device = replica->index;
    (void)fprintf(
        file, "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"%s\"}}",
        device > 0 ? "," : "", device + 1, dp_worker_label(worker).text);
    for (int32_t i = 0; i < DP_TRACKS; i++) {
        (void)fprintf(file,
                      ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,\"args\":{"
                      "\"name\":\"%s\"}}",
                      device + 1, device * DP_TRACKS + i + 1, tracks[i]);
    }
    for (int32_t i = 0; i < replica->trace.count; i++) {
        write_span(file, device, &replica->trace.spans[i], origin);
    }
}

static bool write_file(const dp_parallel *parallel, const char *path) {
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return false;
    }
    dp_time origin = DP_NEVER;
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        origin = dp_min(origin, parallel->workers.at[i].replica.trace.origin.time);
    }
    (void)fputs("{\"traceEvents\":[", file);
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        write_device(file, &parallel->workers.at[i], origin);
    }
    (void)fputs("\n]}\n", file);
    bool written = ferror(file) == 0;
    return fclose(file) == 0 && written;
}

static dp_status save(dp_parallel *parallel, const char *path) {
    DP_REQUIRE_POINTER(path);
    if (parallel->workers.at[0].replica.trace.spans == NULL) {
        return DP_FAIL(DP_ERROR_STATE, "no trace is on; call dp_trace_start first");
    }
    DP_TRY(dp_drain(&parallel->workers));
    DP_TRY(dp_dispatch(&parallel->workers, DP_JOB(resolve_trace, DP_JOB_STEP)));
    if (!write_file(parallel, path)) {
        char text[128];
        return DP_FAIL(DP_ERROR_FILE, "cannot write %s: %s", path,
                       strerror_r(errno, text, sizeof text));
    }
    return dp_dispatch(&parallel->workers, DP_JOB(stop_trace, DP_JOB_STEP));
}

dp_status dp_trace_start(dp_parallel *parallel, const dp_trace_options *options) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, start(parallel, options)));
}

dp_status dp_trace_save(dp_parallel *parallel, const char *path) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, save(parallel, path)));
}
