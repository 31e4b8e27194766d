/* The CPU time that this process's control groups allow it. */
#ifndef DP_BASE_QUOTA_H
#define DP_BASE_QUOTA_H

/* In cores: the least that its own group or any above it sets, in version 1 or 2. 0 if none does.
 * `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
double dp_cpu_quota(const char *membership, const char *mount);

#endif
