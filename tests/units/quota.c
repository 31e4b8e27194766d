/* Reading CPU quotas from made-up trees of control groups. */
#include "runtime/base/quota.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *membership;
    const char *files[4][2];
    double cores;
} trees[] = {
    {"0::/a/b\n", {{"a/b/cpu.max", "250000 100000\n"}, {"a/cpu.max", "max 100000\n"}}, 2.5},
    {"0::/a/b\n", {{"a/b/cpu.max", "400000 100000\n"}, {"a/cpu.max", "25000 50000\n"}}, 0.5},
    {"0::/\n", {{"cpu.max", "300000 100000\n"}}, 3},
    {"0::/a\n", {{"a/cpu.max", "max 100000\n"}, {"b/cpu.max", "1000 100000\n"}}, 0},
    {"3:cpuset:/b\n2:cpu,cpuacct:/docker/hidden\n0::/\n",
     {{"cpu/cpu.cfs_quota_us", "150000\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"},
      {"cpu/b/cpu.cfs_quota_us", "1000\n"},
      {"cpu/b/cpu.cfs_period_us", "100000\n"}},
     1.5},
    {"1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}, 0},
    {"nonsense\n0::/\n", {{"cpu.max", "100 0\n"}}, 0},
};

static const char *plant(const char *root, const char *name, const char *contents) {
    for (const char *slash = strchr(name, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        (void)mkdir(text("%s/%.*s", root, (int)(slash - name), name), 0700);
    }
    const char *path = text("%s/%s", root, name);
    FILE *file = fopen(path, "we");
    ASSERT(file != NULL && fputs(contents, file) >= 0 && fclose(file) == 0);
    return path;
}

TEST_EACH(the_tightest_quota_above_the_process_counts, COUNT_OF(trees)) {
    const char *root = temporary_path("cgroup");
    ASSERT_EQUAL(mkdir(root, 0700), 0);
    for (int i = 0; i < 4 && trees[iteration].files[i][0] != NULL; i++) {
        (void)plant(root, trees[iteration].files[i][0], trees[iteration].files[i][1]);
    }
    const char *membership = plant(root, "membership", trees[iteration].membership);
    ASSERT_NEAR(dp_cpu_quota(membership, root), trees[iteration].cores, 0);
}
