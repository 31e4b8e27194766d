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

/* `include A B` makes file A include B. `call A B` makes A's object call a function of B's. */
#define PLANT                                                                                      \
    "mkdir -p runtime/pool kernels/cuda tests a.dir/runtime/pool; "                                \
    "include() { echo \"#include \\\"$2\\\"\" >>$1; }; "                                           \
    "call() { cc -x c -c -o a.dir/runtime/pool/$1.c.o - "                                          \
    "<<<\"int $2(void); int $1(void) { return $2(); }\"; }; "                                      \
    "p=runtime/pool k=kernels/cuda; "

static const struct {
    const char *planted;
    const char *complaint; /* NULL if it is allowed */
} cycles[] = {
    {"include $p/a.c $p/a.h; include $p/a.c $p/b.h; include $p/a.h $p/c.h; include $p/b.h $p/c.h",
     NULL},
    {"call a b; call b c; call c d; include $p/a.c $p/c.h", NULL},
    {"include tests/a.c tests/b.h; include tests/b.c tests/a.h", NULL},
    {"include $p/a.h $p/b.h; include $p/b.h $p/a.h", "runtime/pool/b.h includes runtime/pool/a.h"},
    {"include $p/a.c $p/b.h; include $p/b.c $p/c.h; include $p/c.c $p/a.h",
     "runtime/pool/c.c includes runtime/pool/a.h"},
    {"include $p/a.h b.h; include $p/b.h a.h", "part of a cycle"},
    {"include $k/a.cu $k/b.cuh; include $k/b.cu $k/a.h", "part of a cycle"},
    {"call a b; call b a", "runtime/pool/a.c takes b from runtime/pool/b.c"},
    {"call a b; call b c; include $p/b.c $p/a.h", "runtime/pool/b.c includes runtime/pool/a.h"},
};

TEST_EACH(files_form_no_cycle, COUNT_OF(cycles)) {
    assert_verdict(shell(PLANT "%s; " CHECK_LAYERS " $(find runtime kernels tests a.dir -type f)",
                         cycles[iteration].planted),
                   cycles[iteration].complaint);
}

TEST(an_object_that_cannot_be_read_does_not_pass) {
    assert_refused(shell(CHECK_LAYERS " a.dir/runtime/base/absent.c.o"), 1, "absent.c.o");
}
