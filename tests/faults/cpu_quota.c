/* Under a control group's quota of half a core, a second thread would only use the time up. */
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_to(const char *folder, const char *name, const char *value) {
    FILE *file = fopen(text("%s/%s", folder, name), "r+e");
    const bool written = file != NULL && fputs(value, file) >= 0;
    return file != NULL && fclose(file) == 0 && written;
}

/* A new group below this process's own, or NULL where that is not allowed. */
static const char *make_group(void) {
    char line[512];
    const char *made = NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file != NULL && made == NULL && fgets(line, sizeof line, file) != NULL) {
        const bool unified = strncmp(line, "0::", 3) == 0;
        if (!unified && strstr(line, ":cpu:") == NULL && strstr(line, ":cpu,") == NULL) {
            continue;
        }
        line[strcspn(line, "\n")] = '\0';
        const char *group = text("/sys/fs/cgroup%s%s/dpar-test-%d", unified ? "" : "/cpu",
                                 strchr(line, '/'), (int)getpid());
        if (mkdir(group, 0755) == 0) {
            const bool limited = unified ? write_to(group, "cpu.max", "50000 100000")
                                         : write_to(group, "cpu.cfs_quota_us", "50000");
            made = limited || rmdir(group) != 0 ? group : NULL;
        }
    }
    ASSERT(file == NULL || fclose(file) == 0);
    return made;
}

static int usable_cores(void) {
    dp_device_info info = DP_SIZED(dp_device_info);
    return dp_get_device_info(dp_cpu(), &info) == DP_OK ? info.processors : 0;
}

TEST(half_a_core_counts_as_one) {
    const char *group = usable_cores() > 1 ? make_group() : NULL;
    if (group == NULL) {
        skip_for_want_of("two cores, and the right to make a control group with a CPU quota");
        return;
    }
    const pid_t child = fork();
    if (child == 0) {
        _exit(write_to(group, "cgroup.procs", "0") ? usable_cores() : 0);
    }
    int status = 0;
    ASSERT_EQUAL(waitpid(child, &status, 0), child);
    ASSERT_EQUAL(rmdir(group), 0);
    ASSERT_EQUAL(WEXITSTATUS(status), 1);
}
