/* Placements: cpu */
/* .ci/check-layers, on planted violations. */
#include "tests/programs/command.h"

#define CHECK_LAYERS "\"$SOURCE/.ci/check-layers\""

static void assert_verdict(outcome result, const char *complaint) {
    if (complaint) {
        assert_refused(result, 1, complaint);
    } else {
        expect_status(result, 0);
    }
}

static const struct {
    const char *file;
    const char *header;
    const char *complaint; /* NULL if it is allowed */
} includes[] = {
    {"runtime/plan/a.c", "runtime/base/error.h", NULL},
    {"runtime/cuda/a.c", "nccl.h", NULL},
    {"tests/a.c", "runtime/plan/a.h", NULL},
    {"runtime/base/a.c", "runtime/plan/a.h", "runtime/base may not use runtime/plan"},
    {"runtime/cpu/a.c", "runtime/cuda/a.h", "may not use runtime/cuda"},
    {"include/dpar/a.h", "runtime/base/error.h", "include may not use"},
    {"examples/a.c", "runtime/base/error.h", "only the public headers"},
    {"runtime/plan/a.c", "../replica/a.h", "by its path from the root"},
    {"runtime/plan/a.c", "cuda_runtime.h", "belongs in kernels/cuda or runtime/cuda"},
    {"runtime/plan/a.c", "mpi.h", "belongs in runtime/cluster"},
    {"runtime/plan/a.cu", "math.h", "CUDA code belongs in"},
    {"runtime/new/a.c", "math.h", "missing from the table"},
};

TEST_EACH(includes_go_one_way, COUNT_OF(includes)) {
    assert_verdict(
        shell("file=%s; mkdir -p ${file%%/*}; echo '#include \"%s\"' >$file; " CHECK_LAYERS
              " $file",
              includes[iteration].file, includes[iteration].header),
        includes[iteration].complaint);
}

/* The user declares the symbol for itself, so no include gives it away. */
static const struct {
    const char *user;
    const char *symbol;
    const char *complaint; /* NULL if it is allowed */
} references[] = {
    {"runtime/plan", "dp_function()", NULL},
    {"runtime/layers", "dp_function()", NULL},
    {"runtime/cuda", "cudaFree()", NULL},
    {"runtime/base", "dp_function()",
     "runtime/base/user.c: runtime/base may not use dp_function, which is in runtime/layers"},
    {"runtime/base", "dp_variable", "may not use dp_variable"},
    {"runtime/optim", "dp_function()", "runtime/optim may not use dp_function"},
    {"runtime/plan", "cudaFree()", "cudaFree belongs in kernels/cuda or runtime/cuda"},
    {"runtime/new", "dp_function()", "missing from the table"},
};

TEST_EACH(symbols_go_one_way, COUNT_OF(references)) {
    assert_verdict(
        shell("compile() { mkdir -p ${1%%/*}; cc -x c -c -o $1 - <<<$2; }; "
              "user=a.dir/%s/user.c.o home=a.dir/runtime/layers/home.c.o; "
              "compile $home 'int dp_variable = 1; int dp_function(void) { return 1; }'; "
              "compile $user 'extern int dp_variable, dp_function(void), cudaFree(void); "
              "int use(void) { return %s; }'; " CHECK_LAYERS " $user $home",
              references[iteration].user, references[iteration].symbol),
        references[iteration].complaint);
}

TEST(an_object_that_cannot_be_read_does_not_pass) {
    assert_refused(shell(CHECK_LAYERS " a.dir/runtime/base/absent.c.o"), 1, "absent.c.o");
}
