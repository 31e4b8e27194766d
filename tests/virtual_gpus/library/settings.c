/* Reads the devices' description from the environment. That happens at the first CUDA call, so a
 * test may set the variables itself. */
#include "tests/virtual_gpus/library/internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int count;
static device_settings devices[VGPU_MAX_DEVICES];
static _Atomic(vgpu_peers) peers_now;

/* Copies an entry of a list separated by commas; "" if the list is shorter. */
static void read_entry(const char *variable, int index, char *entry, size_t size) {
    const char *text = getenv(variable);
    for (int i = 0; i < index && text != NULL; i++) {
        text = strchr(text, ',');
        text = text == NULL ? NULL : text + 1;
    }
    text = text == NULL ? "" : text;
    (void)snprintf(entry, size, "%.*s", (int)strcspn(text, ","), text);
}

static int read_number(const char *variable, int index, int base, int most, int fallback) {
    char entry[32];
    read_entry(variable, index, entry, sizeof entry);
    if (entry[0] == '\0') {
        return fallback;
    }
    char *end = NULL;
    const long number = strtol(entry, &end, base);
    if (*end != '\0' || number < 1 || number > most) {
        give_up("%s holds \"%s\", which is not a number from 1 to %d", variable, entry, most);
    }
    return (int)number;
}

static vgpu_peers read_peers(void) {
    static const char *const names[] = {"sound", "denied", "corrupt", "hang"};
    const char *text = getenv("VGPU_PEERS");
    for (int mode = VGPU_PEERS_SOUND; mode <= VGPU_PEERS_HANG; mode++) {
        if (text == NULL || strcmp(text, names[mode]) == 0) {
            return (vgpu_peers)mode;
        }
    }
    give_up("VGPU_PEERS is \"%s\", not sound, denied, corrupt or hang", text);
}

static void read_settings(void) {
    count = read_number("VGPU_COUNT", 0, 10, VGPU_MAX_DEVICES, 2);
    peers_now = read_peers();
    for (int i = 0; i < count; i++) {
        read_entry("VGPU_NAMES", i, devices[i].name, sizeof devices[i].name);
        devices[i].memory_bytes = (int64_t)read_number("VGPU_MEMORY_MIB", i, 10, 1 << 24, 0) << 20;
        devices[i].capability = read_number("VGPU_CAPABILITIES", i, 10, 999, 0);
        devices[i].pci_bus = read_number("VGPU_PCI_BUSES", i, 16, 0xff, 0x10 * (i + 1));
    }
}

int device_count(void) {
    (void)pthread_once(&once, read_settings);
    return count;
}

int nccl_version(void) {
    return read_number("VGPU_NCCL_VERSION", 0, 10, 99999, 0);
}

const device_settings *settings_of(int device) {
    (void)pthread_once(&once, read_settings);
    return &devices[device];
}

void set_memory_size(int device, int64_t bytes) {
    (void)pthread_once(&once, read_settings);
    devices[device].memory_bytes = bytes;
}

vgpu_peers peer_mode(void) {
    (void)pthread_once(&once, read_settings);
    return peers_now;
}

void set_peer_mode(vgpu_peers peers) {
    (void)pthread_once(&once, read_settings);
    peers_now = peers;
}

/* The driver reads these when it starts. Streams that share a hardware queue wait for each other,
 * which would deadlock two ranks of a collective. Queues for copies would follow that number, and
 * double the time that a context takes to make. */
__attribute__((constructor)) static void widen_hardware_queues(void) {
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    (void)setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "8", 0);
}
