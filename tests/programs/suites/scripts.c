/* Placements: cpu */
/* The run script, on a PATH of stand-ins that only log their calls. */
#include "tests/programs/command.h"

#define RUN "PATH=$PWD/tools DPAR_BUILD_DIR=$PWD/build CC= CXX= \"$SOURCE/run\""

static void stand_in_for(const char *tools) {
    SUCCEEDS("mkdir -p tools build/bin; "
             "for tool in bash dirname cat env nproc realpath rm; do ln -s \"$(type -P $tool)\" "
             "tools; done; "
             "echo -e '#!/bin/sh\\necho \"${0##*/} $*\"' >build/bin/dpar-train; "
             "chmod +x build/bin/dpar-train; "
             "for tool in %s; do cp build/bin/dpar-train tools/$tool; done; "
             "sed -i 2d tools/pkg-config",
             tools);
}

TEST(with_everything_present_nothing_is_installed) {
    stand_in_for("cc c++ cmake ninja pkg-config apt-get sudo");
    outcome result = SUCCEEDS(RUN " train --data 'my files' --json");
    ASSERT(strcmp(result.output, "dpar-train --data my files --json\n") == 0);
    ASSERT_CONTAINS(result.errors, "--target dpar-train");
    ASSERT(strstr(result.errors, "apt-get") == NULL);
}

TEST(what_is_missing_is_announced_and_installed) {
    stand_in_for("cc c++ cmake pkg-config apt-get sudo");
    outcome result = SUCCEEDS(RUN " train --help");
    const char *announcement = strstr(result.errors, "apt-get: ninja-build\n");
    ASSERT(announcement != NULL);
    ASSERT_CONTAINS(announcement, "install --yes --no-install-recommends ninja-build\n");
}

TEST(without_apt_what_is_missing_is_listed) {
    stand_in_for("cc c++ pkg-config python3");
    assert_refused(shell(RUN " test"), 1, "Debian's names: cmake ninja-build\n");
}

TEST(an_install_covers_every_gpu_even_after_training) {
    stand_in_for("cc c++ cmake cpack ninja pkg-config");
    ASSERT_CONTAINS(SUCCEEDS(RUN " train --help").errors, "-DDPAR_GPUS=PRESENT");
    ASSERT_CONTAINS(SUCCEEDS(RUN " install here").errors, "-DDPAR_GPUS=ALL");
    ASSERT_CONTAINS(SUCCEEDS(RUN " package here").errors, "-DDPAR_GPUS=ALL");
}

TEST(an_unknown_command_gets_the_usage) {
    assert_refused(shell("\"$SOURCE/run\" trian"), 2, "unknown command 'trian'");
}
