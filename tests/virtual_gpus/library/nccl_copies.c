/* One copy of NCCL for each device.
 *
 * NCCL refuses two ranks with the same host id and bus id, and a loaded copy has one host id, which
 * it reads from NCCL_HOSTID. So each device gets a copy of the file in which that variable's name
 * is changed, and nothing else. The ranks then take each other for different hosts, and talk over
 * loopback sockets. */
#include "tests/virtual_gpus/library/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST_VARIABLE "NCCL_HOSTID"
#define HOST_VARIABLE_FORMAT "NCCL_HOST_%d"

/* These strings are part of the environment, so a forked child can change them with no setenv. */
static char host_settings[VGPU_MAX_DEVICES][64];
static pthread_mutex_t mutexes[VGPU_MAX_DEVICES];
static void *copies[VGPU_MAX_DEVICES];

static void name_host(int device, int card) {
    (void)snprintf(host_settings[device], sizeof host_settings[device],
                   HOST_VARIABLE_FORMAT "=process-%ld-gpu-%d", device, (long)getpid(), card);
}

static void name_hosts(void) {
    for (int device = 0; device < VGPU_MAX_DEVICES; device++) {
        name_host(device, device);
    }
}

__attribute__((constructor)) static void prepare_environment(void) {
    (void)setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    (void)setenv("NCCL_IB_DISABLE", "1", 1);
    /* These only shorten start-up, so the caller's own choices stand. */
    static const char *const defaults[][2] = {
        {"NCCL_NET", "Socket"},   {"NCCL_NET_PLUGIN", "none"}, {"NCCL_TUNER_PLUGIN", "none"},
        {"NCCL_RAS_ENABLE", "0"}, {"NCCL_NVLS_ENABLE", "0"},   {"NCCL_MNNVL_ENABLE", "0"},
        {"NCCL_GIN_ENABLE", "0"}, {"NCCL_MAX_NCHANNELS", "1"}, {"NCCL_BUFFSIZE", "1048576"},
    };
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++) {
        (void)setenv(defaults[i][0], defaults[i][1], 0);
    }
    name_hosts();
    for (int device = 0; device < VGPU_MAX_DEVICES; device++) {
        (void)putenv(host_settings[device]);
        (void)pthread_mutex_init(&mutexes[device], NULL);
    }
    (void)pthread_atfork(NULL, NULL, name_hosts);
}

static void require(bool done, const char *action, const char *path) {
    if (!done) {
        give_up("cannot %s %s: %s", action, path, strerror(errno));
    }
}

static void write_at(int file, const char *path, const char *data, size_t bytes, size_t offset) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = pwrite(file, data + done, bytes - done, (off_t)(offset + done));
        require(written > 0, "write", path);
        done += (size_t)written;
    }
}

static void write_copy(int file, const char *path, const char *original, size_t bytes, int device) {
    const int source = open(original, O_RDONLY | O_CLOEXEC);
    require(source >= 0, "open", original);
    char *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, source, 0);
    require(image != MAP_FAILED, "map", original);
    const char *variable = memmem(image, bytes, HOST_VARIABLE, sizeof HOST_VARIABLE);
    if (variable == NULL) {
        give_up("%s does not read %s", original, HOST_VARIABLE);
    }
    write_at(file, path, image, bytes, 0);
    write_at(file, path, host_settings[device], strlen(HOST_VARIABLE), (size_t)(variable - image));
    (void)munmap(image, bytes);
    (void)close(source);
}

/* Many processes may want the copy at once: one writes it, and it appears whole. */
static void ensure_copy(const char *path, const char *original, size_t bytes, int device) {
    if (access(path, R_OK) == 0) {
        return;
    }
    char partial[PATH_MAX + 8];
    (void)snprintf(partial, sizeof partial, "%s.part", path);
    const int file = open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
    require(file >= 0 && flock(file, LOCK_EX) == 0, "create", partial);
    if (access(path, R_OK) != 0) {
        write_copy(file, partial, original, bytes, device);
        require(rename(partial, path) == 0, "create", path);
    }
    (void)close(file);
}

static const char *file_holding(const void *address) {
    Dl_info info;
    if (address == NULL || dladdr(address, &info) == 0) {
        give_up("cannot find the file of a loaded library");
    }
    return info.dli_fname;
}

/* NCCL's service threads look for the order to stop every 500 ms, and destroying a communicator
 * waits for them. Over a suite that would be most of the time. */
static int poll_briefly(struct pollfd *files, nfds_t count, int milliseconds) {
    return poll(files, count, milliseconds == 500 ? 10 : milliseconds);
}

/* The copies are kept beside this library, under names that change with the original. */
static void *load_copy(int device) {
    const char *original = file_holding(dlsym(RTLD_NEXT, "ncclGetVersion"));
    struct stat about;
    require(stat(original, &about) == 0, "examine", original);
    const char *self = file_holding(host_settings);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s.nccl-%llx-%llx-%d", self, (long long)about.st_size,
                   (long long)about.st_mtime, device);
    ensure_copy(path, original, (size_t)about.st_size, device);
    /* DEEPBIND keeps the copy's calls to its own functions from coming back here. */
    void *copy = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
    if (copy == NULL) {
        give_up("cannot load a copy of NCCL: %s", dlerror());
    }
    redirect_import(copy, "poll", (any_function)poll_briefly);
    return copy;
}

/* Devices on one bus get one host id, so that NCCL refuses them as it does MIG slices. */
static int first_on_same_bus(int device) {
    int first = 0;
    while (settings_of(first)->pci_bus != settings_of(device)->pci_bus) {
        first++;
    }
    return first;
}

void *nccl_copy(int device) {
    (void)pthread_mutex_lock(&mutexes[device]);
    if (copies[device] == NULL) {
        name_host(device, first_on_same_bus(device));
        copies[device] = load_copy(device);
    }
    (void)pthread_mutex_unlock(&mutexes[device]);
    return copies[device];
}
