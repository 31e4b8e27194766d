#include "tests/support/placement.h"

#include "tests/support/owned.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static enum placement { CPU, GPU, MULTI_GPU } placement;

static struct {
    int count;
    int32_t indices[DP_MAX_DEVICES];
    char obstacle[512];
} gpus;

bool choose_placement(const char *name) {
    static const char *const names[] = {"cpu", "gpu", "multi_gpu"};
    for (int i = CPU; i <= MULTI_GPU; i++) {
        if (strcmp(name, names[i]) == 0) {
            placement = (enum placement)i;
            return true;
        }
    }
    return false;
}

static void probe(void) {
    dp_system_info system = DP_SIZED(dp_system_info);
    dp_device_info info = DP_SIZED(dp_device_info);
    (void)dp_get_system_info(&system);
    for (int32_t i = 0; i < system.gpu_count && gpus.count < DP_MAX_DEVICES; i++) {
        if (dp_get_device_info(dp_cuda(i), &info) == DP_OK && info.unusable[0] == '\0') {
            gpus.indices[gpus.count++] = i;
        }
    }
    if (gpus.count == 0) {
        (void)snprintf(gpus.obstacle, sizeof gpus.obstacle, "needs a GPU: %s",
                       system.gpu_count == 0 ? system.no_gpu_reason : info.unusable);
    } else if (on_multi_gpu() && gpus.count == 1) {
        (void)snprintf(gpus.obstacle, sizeof gpus.obstacle, "needs 2 GPUs, and there is 1");
    } else if (on_multi_gpu() && system.nccl_version == 0) {
        (void)snprintf(gpus.obstacle, sizeof gpus.obstacle, "needs NCCL, which this build lacks");
    }
}

/* A child cannot use CUDA once its parent has, so a runner that forks asks through a child. */
static bool probe_in_child(void) {
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    pid_t child = fork();
    if (child == 0) {
        probe();
        _exit(write(ends[1], &gpus, sizeof gpus) == (ssize_t)sizeof gpus ? 0 : 1);
    }
    close(ends[1]);
    bool answered = read(ends[0], &gpus, sizeof gpus) == (ssize_t)sizeof gpus;
    close(ends[0]);
    return child > 0 && waitpid(child, NULL, 0) == child && answered;
}

const char *find_gpus(bool will_fork) {
    if (!will_fork) {
        probe();
    } else if (!probe_in_child()) {
        (void)fprintf(stderr, "the process that looks for GPUs failed\n");
        _exit(1);
    }
    return gpus.obstacle[0] == '\0' ? NULL : gpus.obstacle;
}

bool on_cpu(void) {
    return placement == CPU;
}

bool on_gpus(void) {
    return placement != CPU;
}

bool can_convolve(void) {
    return DP_WITH_CUDNN ? true : on_cpu();
}

bool on_multi_gpu(void) {
    return placement == MULTI_GPU;
}

int gpu_count(void) {
    return gpus.count;
}

int by_placement(int cpu, int gpu, int multi_gpu) {
    const int values[] = {cpu, gpu, multi_gpu};
    return values[placement];
}

int several(void) {
    return by_placement(3, 3, gpus.count);
}

dp_device device_at(int index) {
    if (on_cpu()) {
        return dp_cpu();
    }
    return dp_cuda(gpus.indices[on_multi_gpu() ? gpus.count - 1 - index % gpus.count : 0]);
}

const char *label_of(dp_device device) {
    return device.kind == DP_DEVICE_CPU ? "cpu" : text("cuda:%d", device.index);
}

const char *devices(int replicas) {
    const char *list = label_of(device_at(0));
    for (int i = 1; i < replicas; i++) {
        list = text("%s,%s", list, label_of(device_at(i)));
    }
    return list;
}
