#include "tests/support/runner.h"

int main(int argc, char **argv) {
    return run_suite(argc, argv);
}
