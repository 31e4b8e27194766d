#include "runtime/base/process.h"

#include "runtime/base/quota.h"
#include "runtime/base/signal.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

static _Atomic uint32_t current_generation = 1;
static dp_lock gpu_order;
static _Thread_local int32_t gpu_order_depth;
static _Thread_local bool runs_callbacks;

int32_t dp_core_count(void) {
    cpu_set_t cores;
    int32_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    double quota = dp_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    if (quota == 0 || quota >= count) {
        return count;
    }
    return quota < 1 ? 1 : (int32_t)lround(quota);
}

/* The CPU's products keep over half a MiB on the stack, which is more than some systems give. */
static int create_thread(pthread_t *thread, void *(*function)(void *), void *argument) {
    const size_t least_stack = 2 << 20;
    size_t stack = 0;
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0) {
        return error;
    }
    if (pthread_attr_getstacksize(&attributes, &stack) != 0 || stack < least_stack) {
        (void)pthread_attr_setstacksize(&attributes, least_stack);
    }
    error = pthread_create(thread, &attributes, function, argument);
    (void)pthread_attr_destroy(&attributes);
    return error;
}

dp_status dp_thread_start(pthread_t *thread, void *(*function)(void *), void *argument) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = create_thread(thread, function, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0) {
        char text[128];
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of memory or threads: could not start one: %s",
                       strerror_r(error, text, sizeof text));
    }
    return DP_OK;
}

static void enter_child(void) {
    current_generation++;
    memset(&gpu_order, 0, sizeof gpu_order);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

uint32_t dp_process_generation(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return current_generation;
}

dp_status dp_check_generation(uint32_t generation, const char *what) {
    if (generation != current_generation) {
        return DP_FAIL(DP_ERROR_FORKED,
                       "%s belongs to the parent process: a forked child cannot use it", what);
    }
    return DP_OK;
}

bool dp_runs_callbacks(void) {
    return runs_callbacks;
}

void dp_set_runs_callbacks(bool runs) {
    runs_callbacks = runs;
}

void dp_gpu_order_acquire(void) {
    if (gpu_order_depth++ == 0) {
        dp_lock_acquire(&gpu_order);
    }
}

void dp_gpu_order_release(void) {
    if (--gpu_order_depth == 0) {
        dp_lock_release(&gpu_order);
    }
}

void dp_gpu_order_lend(bool lent) {
    gpu_order_depth = lent ? 1 : 0;
}
