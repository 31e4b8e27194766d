/* Comparing a module with what PyTorch computed for it. The scripts in tests/fixtures make the
 * files. */
#ifndef DPAR_TESTS_FIXTURE_H
#define DPAR_TESTS_FIXTURE_H

#include <dpar/dpar.h>

typedef struct fixture_case {
    const char *name;
    dp_value (*build)(dp_module *net, const dp_value *inputs); /* with PyTorch's parameter names */
    const dp_trainer_options *loss;                            /* if the case has one */
} fixture_case;

/* Defines a case's builder, in which `net` is the module and `x` holds the inputs. */
#define BUILDER(name, value)                                                                       \
    static dp_value build_##name(dp_module *net, const dp_value *x) {                              \
        return (value);                                                                            \
    }

/* Checks the output, every gradient, the buffers and the output in eval mode, each to 1e-5 of its
 * largest element, against the case in tests/fixtures/STEM.txt. */
void check_fixture(const char *stem, const fixture_case *tested, int replicas);

#endif
