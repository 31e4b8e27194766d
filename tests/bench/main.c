/* dpar-bench: times whole training steps through the public API. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/train/problem.h"
#include "examples/train/source.h"
#include "tests/bench/imported.h"
#include "tests/bench/modes.h"
#include "tests/bench/scaling/echo.h"
#include "tests/bench/scaling/preloads.h"
#include "tests/bench/start.h"

#include <stdio.h>
#include <string.h>

static const char summary[] =
    "Times training steps: forward, cross-entropy, backward and AdamW on one random batch.\n"
    "A step's time is the median of the rounds, and the spread is their range. \"call\" is the\n"
    "calling thread's time for a step, and \"CPU\" that of all threads, polling included.\n"
    "\"first\" is the time from building the module to the end of its first step.\n"
    "A case that ends in -xN repeats the first listed device N times.\n"
    "In pool, pool-16 and forward, a step is one row's forward from host memory to host memory;\n"
    "pool-16 has 16 calling threads. The -paced cases sleep for 1 ms before each request, and\n"
    "awake-paced is a pool that stays awake. small-served trains while an idle pool follows.\n"
    "small-host takes its batches from a loader on the host, and resnet50-mapped from a file in\n"
    "$TMPDIR or /var/tmp, whose pages are dropped as they are used.";

typedef struct command_line {
    const char *devices;
    const char *cases;
    const char *export_folder;
    int64_t batch;
    int64_t side;
    int64_t length;
    flag_list widths;
    int64_t ranks;
    int precision; /* one more than a dp_precision, or 0 */
    bool scaling;
    bool list;
    bool serve;
} command_line;

static void read_flags(int argc, char **argv, command_line *command, bench_request *request) {
    static const char *const precisions[] = {"own", "fp32", "tf32", "bf16", NULL};
    const flag flags[] = {
        {"--devices", "LIST", "where to run (the first of auto; all of auto with --scaling)",
         .text = &command->devices},
        {"--cases", "NAMES", "separated by commas (all that suit the devices)",
         .text = &command->cases, .takes_bare_argument = true},
        {"--scaling", NULL, "run on 1, 2, 4, ... of the devices, at a fixed and a growing batch",
         .toggle = &command->scaling},
        {"--rounds", "N", "timed rounds", .integer = &request->timing.rounds, .minimum = 1,
         .maximum = MAX_ROUNDS},
        {"--seconds", "S", "the length of a round", .real = &request->timing.round_seconds,
         .maximum = 3600},
        {"--batch", "N", "rows in place of each training workload's own; 0 keeps them",
         .integer = &command->batch, .maximum = 1 << 24},
        {"--side", "N", "of the colour images, in place of 224; 0 keeps it",
         .integer = &command->side, .maximum = 1 << 14},
        {"--length", "N", "of a language model's rows, in place of 1024; 0 keeps it",
         .integer = &command->length, .maximum = 1 << 20},
        {"--widths", "N,N,...", "in place of each workload's own, which --list shows",
         .list = &command->widths, .minimum = 1, .maximum = 1 << 24},
        {"--precision", NULL, "in place of each workload's own", .choice = &command->precision,
         .choices = precisions},
        {"--eager", NULL, "launch each kernel rather than replay graphs",
         .toggle = &request->job.eager},
        {"--shard-optimizer", NULL, "shard the optimizer over the replicas",
         .toggle = &request->job.sharded},
        {"--bf16-weights", NULL, "round the weights to bf16, and keep fp32 master copies",
         .toggle = &request->job.bf16_weights},
        {"--local-batch-norm", NULL, "normalise each replica's rows by their own statistics",
         .toggle = &request->job.local_batch_norm},
        {"--ranks", "N", "be the first of N processes, on the modelled link; 0 for none",
         .integer = &command->ranks, .maximum = ECHO_MOST_RANKS},
        {"--json", NULL, "print JSON lines", .toggle = &request->json},
        {"--list", NULL, "describe the cases, as JSON lines", .toggle = &command->list},
        {"--export", "DIR", "write the workloads' initial weights and batches, for the peers",
         .text = &command->export_folder},
        {"--serve", NULL, "take commands from compare.py", .toggle = &command->serve},
    };
    parse_flags(argc, argv, summary, flags, COUNT_OF(flags));
}

static bool follows_the_list(const bench_case *definition) {
    return definition->repeats == 0 && !definition->on_cpu && !definition->workload->serves;
}

/* Whether a case can be set up as the command says. */
static bool suits(const command_line *command, const bench_case *definition) {
    return (!command->scaling && command->ranks == 0) || follows_the_list(definition);
}

static const bench_case *find_case(const char *name, size_t length) {
    char known[MAX_CASES * 32] = "";
    for (int i = 0; i < bench_case_count; i++) {
        const char *candidate = bench_cases[i].name;
        if (strlen(candidate) == length && strncmp(candidate, name, length) == 0) {
            return &bench_cases[i];
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, " %s", candidate);
    }
    usage_error("unknown case '%.*s'; the cases are:%s", (int)length, name, known);
}

static void choose_named_cases(const command_line *command, bench_request *request) {
    const char *names = command->cases;
    do {
        size_t length = strcspn(names, ",");
        const bench_case *definition = find_case(names, length);
        if (!suits(command, definition)) {
            usage_error("%s has devices or a batch of its own, so it cannot be scaled",
                        definition->name);
        }
        if (request->case_count == MAX_CASES) {
            usage_error("--cases takes at most %d names", MAX_CASES);
        }
        request->cases[request->case_count++] = definition;
        names += length;
    } while (*names++ == ',');
}

static void choose_default_cases(const command_line *command, bench_request *request) {
    bool on_gpu = request->job.devices.devices[0].kind == DP_DEVICE_CUDA;
    for (int i = 0; i < bench_case_count; i++) {
        const bench_case *definition = &bench_cases[i];
        if (!suits(command, definition)) {
            continue;
        }
        if (!on_gpu && (definition->needs_gpu || definition->workload->needs_gpu)) {
            complain("%s is left out on a CPU; name it in --cases to run it", definition->name);
        } else if (definition->workload->imported && !command->list && !onnx_folder()) {
            complain("%s is left out, as ./run bench exports its model", definition->name);
        } else if (definition->route == &epochs_route && !is_folder(fashion_mnist_folder())) {
            complain("%s is left out, as Fashion-MNIST is not in %s; install dataset-fashion-mnist",
                     definition->name, fashion_mnist_folder());
        } else {
            request->cases[request->case_count++] = definition;
        }
    }
}

static void replace_widths(const flag_list *widths, bench_workload *workload) {
    const int count = size_count(workload->widths);
    if (widths->count != count) {
        usage_error("%s has %d widths, but --widths gives %d", workload->name, count,
                    widths->count);
    }
    memcpy(workload->widths, widths->values, (size_t)count * sizeof *widths->values);
}

/* Replaces the chosen cases with copies that have the command's sizes and precision. */
static void alter_cases(const command_line *command, bench_request *request) {
    static bench_case cases[MAX_CASES];
    static bench_workload workloads[MAX_CASES];
    for (int i = 0; i < request->case_count; i++) {
        bench_workload *workload = &workloads[i];
        cases[i] = *request->cases[i];
        *workload = *cases[i].workload;
        cases[i].workload = workload;
        request->cases[i] = &cases[i];
        if (command->batch > 0 && !workload->serves) {
            workload->batch = command->batch;
            workload->altered = true;
        }
        if (command->side > 0 && workload->model->takes_any_side) {
            workload->side = command->side;
            workload->altered = true;
        }
        if (command->length > 0 && workload->length > 0 && workload->shortest == 0) {
            workload->length = command->length;
            workload->altered = true;
        }
        if (command->widths.count > 0) {
            replace_widths(&command->widths, workload);
            workload->altered = true;
        }
        if (command->precision > 0) {
            workload->precision = (dp_precision)(command->precision - 1);
            workload->altered = true;
        }
    }
}

/* Cases of one workload are neighbours in the table. */
static bool export_starts(const bench_request *request, const char *folder) {
    for (int i = 0; i < request->case_count; i++) {
        const bench_workload *workload = request->cases[i]->workload;
        bool done = i > 0 && strcmp(request->cases[i - 1]->workload->name, workload->name) == 0;
        if (!done && !export_start(workload, folder)) {
            return false;
        }
    }
    return true;
}

static bool run(const command_line *command, const bench_request *request) {
    if (command->list) {
        return list_cases(request);
    }
    if (command->export_folder) {
        return export_starts(request, command->export_folder);
    }
    if (command->serve) {
        return serve(request);
    }
    return command->scaling ? run_scaling(request) : run_table(request);
}

/* On a GPU, NCCL itself would wait for ranks that do not exist. */
static void choose_ranks(const command_line *command, job_settings *job) {
    if (command->ranks == 0) {
        return;
    }
    bool on_gpu = job->devices.devices[0].kind == DP_DEVICE_CUDA;
    if (command->ranks == 1 || command->scaling || job->devices.count > 1) {
        usage_error("--ranks takes 2 or more, on one device and without --scaling");
    }
    if (on_gpu && !link_is_preloaded()) {
        usage_error("on a GPU, --ranks needs the modelled link, which ./run bench --link preloads");
    }
    if (!on_gpu) {
        complain("on a CPU no link is modelled, so the other ranks cost nothing");
    }
    job->ranks = (int32_t)command->ranks;
    job->collective = on_gpu ? DP_COLLECTIVE_NCCL : DP_COLLECTIVE_COPIES;
}

int main(int argc, char **argv) {
    command_line command = {0};
    bench_request request = {.job.batch_multiple = 1, .timing = {5, 0.05}};
    read_flags(argc, argv, &command, &request);
    if (!succeeded(dp_resolve_devices(command.devices, &request.job.devices))) {
        return exit_status(false);
    }
    if (!command.devices && !command.scaling) {
        request.job.devices.count = 1;
    }
    choose_ranks(&command, &request.job);
    if (command.cases) {
        choose_named_cases(&command, &request);
    } else {
        choose_default_cases(&command, &request);
    }
    alter_cases(&command, &request);
    return exit_status(run(&command, &request));
}
