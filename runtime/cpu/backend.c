#include "runtime/cpu/backend.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void read_model_name(char *name, size_t size) {
    (void)snprintf(name, size, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file == NULL) {
        return;
    }
    char line[256];
    while (fgets(line, sizeof line, file) != NULL) {
        const char *value = strstr(line, ": ");
        if (strncmp(line, "model name", strlen("model name")) == 0 && value != NULL) {
            (void)snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
            break;
        }
    }
    (void)fclose(file);
}

void dp_cpu_describe(dp_device_info *info) {
    read_model_name(info->name, sizeof info->name);
    info->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    info->processors = dp_core_count();
}

int32_t dp_cpu_thread_budget(void) {
    const char *text = secure_getenv("OMP_NUM_THREADS");
    long wish = text != NULL ? strtol(text, NULL, 10) : 0;
    int32_t cores = dp_core_count();
    return wish > 0 && wish < cores ? (int32_t)wish : cores;
}

static dp_status bind_thread(dp_device device) {
    (void)device;
    return DP_OK;
}

static dp_status describe_queue(dp_queue *queue) {
    queue->processors = (int32_t)dp_max(queue->processors, 1);
    return DP_OK;
}

static dp_status open_libraries(dp_libraries **libraries) {
    *libraries = NULL;
    return DP_OK;
}

static void close_libraries(dp_libraries *libraries) {
    (void)libraries;
}

static dp_status check_pointer(dp_device device, const void *pointer) {
    (void)device;
    (void)pointer;
    return DP_OK;
}

static dp_status create_nothing(bool option, void **handle) {
    (void)option;
    *handle = NULL;
    return DP_OK;
}

static void destroy_nothing(void *handle) {
    (void)handle;
}

static dp_status always_done(void *handle, bool *done) {
    (void)handle;
    *done = true;
    return DP_OK;
}

static dp_status already_ordered(void *first, void *second) {
    (void)first;
    (void)second;
    return DP_OK;
}

static dp_status copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                      size_t bytes, void *stream) {
    (void)to_device;
    (void)from_device;
    (void)stream;
    memmove(to, from, bytes);
    return DP_OK;
}

static dp_status clear(void *memory, size_t bytes, void *stream) {
    (void)stream;
    memset(memory, 0, bytes);
    return DP_OK;
}

static void push_range(const char *name) {
    (void)name;
}

static void pop_range(void) {
}

const dp_backend dp_cpu_backend = {
    .bind = bind_thread,
    .describe_queue = describe_queue,
    .open_libraries = open_libraries,
    .close_libraries = close_libraries,
    .allocate = dp_allocate_aligned,
    .release = free,
    .allocate_pinned = dp_allocate_aligned,
    .release_pinned = free,
    .check_pointer = check_pointer,
    .create_stream = create_nothing,
    .destroy_stream = destroy_nothing,
    .poll_stream = always_done,
    .create_event = create_nothing,
    .destroy_event = destroy_nothing,
    .poll_event = always_done,
    .record = already_ordered,
    .await = already_ordered,
    .copy = copy,
    .clear = clear,
    .push_range = push_range,
    .pop_range = pop_range,
};
