/* dpar-devices: lists the devices, resolves a device list, and checks that the machine is fit. */
#include "examples/common/device_text.h"
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/devices/checks.h"
#include "examples/devices/deadline.h"
#include "examples/devices/listing.h"

#include <stdio.h>

static bool list_devices(const char *devices, dp_device_list *list) {
    if (!print_device_table() || !succeeded(dp_resolve_devices(devices, list))) {
        return false;
    }
    printf("\n\"%s\" resolves to %s\n", devices, text_of_devices(list).text);
    return true;
}

static bool check_machine(const char *devices, int64_t timeout_seconds) {
    setvbuf(stdout, NULL, _IONBF, 0); /* so that a hang loses none of the findings before it */
    start_deadline((unsigned)timeout_seconds);
    enter_stage("asking the driver for the devices");
    dp_device_list list;
    if (!print_versions() || !list_devices(devices, &list)) {
        return false;
    }
    bool copies_sound = check_copies(&list);
    /* The library's deadline comes first, since its message can name the device. */
    bool sums_sound = check_all_reduce(devices, &list, timeout_seconds * 1000 / 2);
    bool fit = copies_sound && sums_sound;
    printf("\n%s\n", fit ? "The listed devices are fit." : "The listed devices are NOT fit.");
    return fit;
}

int main(int argc, char **argv) {
    const char *devices = "auto";
    bool check = false;
    int64_t timeout_seconds = 120;
    const flag flags[] = {
        {"--devices", "LIST", "the list to resolve; the flag's name may be left out",
         .text = &devices, .takes_bare_argument = true},
        {"--check", NULL, "verify copies and an all-reduce among the listed devices",
         .toggle = &check},
        {"--timeout", "SECONDS", "the deadline of the whole check", .integer = &timeout_seconds,
         .minimum = 1, .maximum = 86400},
    };
    parse_flags(argc, argv, "Lists the devices, and shows what a device list resolves to.", flags,
                COUNT_OF(flags));

    dp_device_list list;
    return exit_status(check ? check_machine(devices, timeout_seconds)
                             : list_devices(devices, &list));
}
