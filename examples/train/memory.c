#include "examples/train/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct memory_use {
    int64_t addresses;
    int64_t data;
} memory_use;

/* In bytes, from the first and the sixth field of statm; zeros if it cannot be read. */
static memory_use in_use(void) {
    char text[256] = "";
    int64_t pages[6] = {0};
    FILE *file = fopen("/proc/self/statm", "re");
    if (file) {
        char *next = fgets(text, sizeof text, file);
        for (int i = 0; next && i < 6; i++) {
            pages[i] = strtoll(next, &next, 10);
        }
        fclose(file);
    }
    int64_t page = sysconf(_SC_PAGESIZE);
    return (memory_use){.addresses = pages[0] * page, .data = pages[5] * page};
}

static int64_t within_rlimit(struct rlimit limit, int64_t used, int64_t bytes) {
    return limit.rlim_cur < (rlim_t)(bytes + used) ? (int64_t)limit.rlim_cur - used : bytes;
}

/* These also count what is mapped already, which for CUDA's libraries is hundreds of megabytes. */
static int64_t within_rlimits(int64_t bytes) {
    const memory_use used = in_use();
    struct rlimit data = {RLIM_INFINITY, 0};
    struct rlimit addresses = data;
    getrlimit(RLIMIT_DATA, &data);
    getrlimit(RLIMIT_AS, &addresses);
    return within_rlimit(data, used.data, within_rlimit(addresses, used.addresses, bytes));
}

static int64_t within_file(const char *path, int64_t bytes) {
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        int64_t limit = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0; /* "max" */
        bytes = limit > 0 && limit < bytes ? limit : bytes;
        fclose(file);
    }
    return bytes;
}

/* A container's limit or a batch job's may be on the process's group, or on any above it. */
static int64_t within_groups(const char *root, char *group, const char *name, int64_t bytes) {
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        bytes = within_file(path, bytes);
    }
    return bytes;
}

int64_t memory_limit(void) {
    int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0) {
            bytes = within_groups("/sys/fs/cgroup", line + 3, "memory.max", bytes);
        } else if (version_1) {
            bytes = within_groups("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                  "memory.limit_in_bytes", bytes);
        }
    }
    if (groups) {
        fclose(groups);
    }
    return within_rlimits(bytes);
}
