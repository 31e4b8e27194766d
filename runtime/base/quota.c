#include "runtime/base/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file's first two numbers; 0 for "max", and for whatever is missing. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_MAX + 32];
    char line[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        (void)fclose(file);
    }
    char *end = line;
    numbers[0] = strtoll(line, &end, 10);
    numbers[1] = strtoll(end, NULL, 10);
}

static double quota_in(const char *folder, bool unified) {
    long long quota[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!unified) {
        long long period[2];
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (double)quota[0] / (double)quota[1] : 0;
}

static double tighter(double a, double b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* In a container the path may not exist, as the mount is the container's own group. */
static double least_along(const char *mount, char *group, bool unified) {
    double least = 0;
    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "%s%s%s", mount, unified ? "" : "/cpu", group);
        least = tighter(least, quota_in(folder, unified));
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    for (char *name = strsep(&controllers, ","); name != NULL; name = strsep(&controllers, ",")) {
        if (strcmp(name, "cpu") == 0) {
            return true;
        }
    }
    return false;
}

double dp_cpu_quota(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (file == NULL) {
        return 0;
    }
    double least = 0;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file) != NULL) {
        /* NUMBER:CONTROLLERS:PATH, where version 2 has no controllers. */
        char *group = line;
        (void)strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group != NULL) {
            bool unified = controllers[0] == '\0';
            if (unified || lists_cpu(controllers)) {
                least = tighter(least, least_along(mount, group, unified));
            }
        }
    }
    (void)fclose(file);
    return least;
}
