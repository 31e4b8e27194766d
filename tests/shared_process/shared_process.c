/* Shares suites out among a few worker processes. Each suite is a module, NAME.so in the current
 * folder, with its own main. A worker that crashes or hangs fails its suite and is replaced. */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SUITES = 512, EXIT_USAGE = 2, DEADLINE_SIGNAL = SIGUSR2 };

/* In memory that the workers share. */
typedef struct schedule {
    char *placement;
    char **names;
    int count;
    unsigned seconds_allowed;
    atomic_int next;
    _Atomic(pid_t) running_in[MAX_SUITES];
    atomic_bool passed[MAX_SUITES];
} schedule;

static int setting(const char *variable, int fallback) {
    const char *text = getenv(variable);
    if (text == NULL) {
        return fallback;
    }
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    if (*end != '\0' || value < 1 || value > INT_MAX) {
        (void)fprintf(stderr, "%s must be a positive number, not \"%s\"\n", variable, text);
        exit(EXIT_USAGE);
    }
    return (int)value;
}

static bool run_module(char *name, char *placement) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "./%s.so", name);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = module != NULL ? dlsym(module, "main") : NULL;
    if (symbol == NULL) {
        printf("%s\n", dlerror());
        return false;
    }
    int (*suite_main)(int, char **) = NULL;
    memcpy((void *)&suite_main, (const void *)&symbol, sizeof suite_main);
    return suite_main(2, (char *[]){name, placement, NULL}) == EXIT_SUCCESS;
}

/* Not alarm(): `check` answers SIGALRM by killing the whole process group, ctest included. */
static timer_t make_deadline(void) {
    struct sigevent action = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = DEADLINE_SIGNAL};
    timer_t timer = NULL;
    if (timer_create(CLOCK_MONOTONIC, &action, &timer) != 0) {
        perror("timer_create");
        exit(EXIT_FAILURE);
    }
    return timer;
}

static _Noreturn void work(schedule *plan) {
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    timer_t deadline = make_deadline();
    const struct itimerspec allowed = {.it_value = {.tv_sec = plan->seconds_allowed}};
    for (int i = plan->next++; i < plan->count; i = plan->next++) {
        struct timespec start;
        struct timespec end;
        plan->running_in[i] = getpid();
        (void)timer_settime(deadline, 0, &allowed, NULL);
        (void)clock_gettime(CLOCK_MONOTONIC, &start);
        plan->passed[i] = run_module(plan->names[i], plan->placement);
        (void)clock_gettime(CLOCK_MONOTONIC, &end);
        plan->running_in[i] = 0;
        printf("%s.%s %s in %.2f s\n", plan->names[i], plan->placement,
               plan->passed[i] ? "passed" : "FAILED",
               (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9);
    }
    exit(EXIT_SUCCESS);
}

static void start_worker(schedule *plan) {
    if (plan->next < plan->count && fork() == 0) {
        work(plan);
    }
}

static const char *cause_of_death(int status) {
    if (!WIFSIGNALED(status)) {
        return "it exited with an error";
    }
    return WTERMSIG(status) == DEADLINE_SIGNAL ? "it ran out of time" : strsignal(WTERMSIG(status));
}

/* Returns whether every worker ended normally. */
static bool supervise(schedule *plan) {
    bool clean = true;
    int status = 0;
    for (pid_t ended = wait(&status); ended > 0; ended = wait(&status)) {
        const char *suite = NULL;
        for (int i = 0; i < plan->count; i++) {
            suite = plan->running_in[i] == ended ? plan->names[i] : suite;
        }
        if (status != 0) {
            printf("A worker died in %s: %s\n", suite != NULL ? suite : "no suite",
                   cause_of_death(status));
            clean = false;
        }
        /* One that died outside a suite would only die again. */
        if (suite != NULL) {
            start_worker(plan);
        }
    }
    return clean;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc - 2 > MAX_SUITES) {
        (void)fprintf(stderr, "usage: %s PLACEMENT SUITE...\n", argv[0]);
        return EXIT_USAGE;
    }
    schedule *plan =
        mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (plan == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    plan->placement = argv[1];
    plan->names = argv + 2;
    plan->count = argc - 2;
    plan->seconds_allowed = (unsigned)setting("DPAR_SUITE_SECONDS", 300);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);

    for (int i = setting("DPAR_SUITE_WORKERS", 4); i > 0; i--) {
        start_worker(plan);
    }
    bool passed = supervise(plan);
    for (int i = 0; i < plan->count; i++) {
        if (!plan->passed[i]) {
            printf("FAILED: %s.%s\n", plan->names[i], plan->placement);
            passed = false;
        }
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
