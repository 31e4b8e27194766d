#include "runtime/device/list.h"

#include "runtime/base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const digits = "0123456789";

static dp_status append(dp_device_list *list, dp_device device, double share) {
    DP_REQUIRE(list->count < DP_MAX_DEVICES, "a list holds at most %d devices", DP_MAX_DEVICES);
    DP_TRY(dp_check_device(device));
    list->devices[list->count] = device;
    list->shares[list->count] = share;
    list->count++;
    return DP_OK;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_number(const char *text) {
    return text[0] != '\0' && text[strspn(text, digits)] == '\0';
}

/* Reads [domain:]bus:device[.0] as one number, or returns -1. */
static int64_t pci_number(const char *text) {
    int64_t number = 0;
    int fields = 0;
    for (;; text++) {
        char *end = NULL;
        long field = isxdigit((unsigned char)*text) ? strtol(text, &end, 16) : -1;
        if (field < 0 || field > 0xFFFF || ++fields > 3) {
            return -1;
        }
        number = number << 16 | field;
        text = end;
        if (*text != ':') {
            return fields >= 2 && (*text == '\0' || strcmp(text, ".0") == 0) ? number : -1;
        }
    }
}

static bool matches(const dp_device_info *info, const char *key) {
    /* nvidia-smi starts a MIG slice's UUID in its own way. */
    if (starts_with(key, "GPU-") || starts_with(key, "MIG-")) {
        return starts_with(info->uuid + strlen("GPU-"), key + strlen("GPU-"));
    }
    if (strchr(key, ':') != NULL) {
        return pci_number(key) == pci_number(info->pci_address);
    }
    return strcasestr(info->name, key) != NULL;
}

static dp_status find_gpu(const char *key, dp_device *device) {
    /* A longer number, such as 4090, is part of a name. */
    if (is_number(key) && strlen(key) <= 2) {
        *device = dp_cuda((int32_t)strtol(key, NULL, 10));
        return DP_OK;
    }
    dp_system_info system;
    DP_TRY(dp_describe_system(&system));
    int32_t found = 0;
    for (int32_t i = 0; i < system.gpu_count; i++) {
        dp_device_info info;
        DP_TRY(dp_describe_device(dp_cuda(i), &info));
        /* Names have hyphens too, but a negative index is no name. */
        if (key[0] != '-' && matches(&info, key)) {
            *device = dp_cuda(i);
            found++;
        }
    }
    if (found == 0) {
        dp_set_message("no device matches \"%s\"", key);
    } else if (found > 1) {
        dp_set_message("\"%s\" is ambiguous: it matches %d GPUs", key, found);
    }
    return found == 1 ? DP_OK : dp_no_such_device();
}

/* A newer generation is not always the larger card, so multiprocessors count first. Those of
 * Turing and before do about half the work of later ones. */
static bool more_capable(const dp_device_info *a, const dp_device_info *b) {
    int64_t a_power = (int64_t)a->processors * a->capability * (a->capability >= 80 ? 2 : 1);
    int64_t b_power = (int64_t)b->processors * b->capability * (b->capability >= 80 ? 2 : 1);
    return a_power != b_power ? a_power > b_power : a->memory_bytes > b->memory_bytes;
}

typedef enum choice { CHOOSE_ALL, CHOOSE_AUTO, CHOOSE_BEST } choice;

static dp_status append_chosen(dp_device_list *list, choice wanted, double share) {
    dp_system_info system;
    DP_TRY(dp_describe_system(&system));
    dp_device_info best = {0};
    int32_t best_index = -1;
    for (int32_t i = 0; i < system.gpu_count; i++) {
        dp_device_info info;
        DP_TRY(dp_describe_device(dp_cuda(i), &info));
        if (wanted != CHOOSE_ALL && info.unusable[0] != '\0') {
            continue;
        }
        if (wanted != CHOOSE_BEST) {
            DP_TRY(append(list, dp_cuda(i), share));
        }
        if (best_index < 0 || more_capable(&info, &best)) {
            best = info;
            best_index = i;
        }
    }
    if (best_index >= 0) {
        return wanted == CHOOSE_BEST ? append(list, dp_cuda(best_index), share) : DP_OK;
    }
    if (wanted == CHOOSE_AUTO) {
        return append(list, dp_cpu(), share);
    }
    dp_set_message("there is no GPU that this build can run");
    return dp_no_such_device();
}

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

/* By hand, since strtod follows the host program's locale. */
static dp_status parse_share(const char *text, double *share) {
    double value = 0;
    double unit = 1;
    bool fraction = false;
    const char *at = text;
    for (; isdigit((unsigned char)*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
        } else {
            value = value * 10 + (*at - '0');
            unit *= fraction ? 10 : 1;
        }
    }
    *share = value / unit;
    DP_REQUIRE(*at == '\0' && *share >= 1e-6 && *share <= 1e6,
               "the share \"%s\" is not a positive number between 0.000001 and 1000000", text);
    return DP_OK;
}

static dp_status parse_entry(char *entry, dp_device_list *list) {
    double share = 1;
    char *equals = strchr(entry, '=');
    if (equals != NULL) {
        *equals = '\0';
        DP_TRY(parse_share(trim(equals + 1), &share));
    }
    const char *name = trim(entry);
    const char *const choices[] = {
        [CHOOSE_ALL] = "all", [CHOOSE_AUTO] = "auto", [CHOOSE_BEST] = "best"};
    for (size_t i = 0; i < DP_LENGTH(choices); i++) {
        if (strcasecmp(name, choices[i]) == 0) {
            return append_chosen(list, (choice)i, share);
        }
    }
    if (strcasecmp(name, "cpu") == 0 || strcasecmp(name, "cpu:0") == 0) {
        return append(list, dp_cpu(), share);
    }
    dp_device device = dp_cuda(0);
    if (strcasecmp(name, "cuda") != 0) {
        const char *key = starts_with(name, "cuda:") ? name + strlen("cuda:") : name;
        DP_REQUIRE(key[0] != '\0', "an entry is empty");
        DP_TRY(find_gpu(key, &device));
    }
    return append(list, device, share);
}

static dp_status parse_entries(const char *text, dp_device_list *list) {
    for (;; text++) {
        char entry[256];
        size_t length = strcspn(text, ",");
        DP_REQUIRE(length < sizeof entry, "an entry is longer than %zu characters",
                   sizeof entry - 1);
        memcpy(entry, text, length);
        entry[length] = '\0';
        DP_TRY(parse_entry(entry, list));
        text += length;
        if (*text == '\0') {
            return DP_OK;
        }
    }
}

dp_status dp_parse_devices(const char *text, dp_device_list *list) {
    DP_REQUIRE_POINTER(list);
    text = text != NULL ? text : "auto";
    dp_device_list parsed = {0};
    dp_status status = parse_entries(text, &parsed);
    if (status != DP_OK) {
        dp_prefix_message("device list \"%.200s\"", text);
        return status;
    }
    *list = parsed;
    return DP_OK;
}

int32_t dp_find_device(const dp_device_list *list, dp_device device) {
    for (int32_t i = 0; i < list->count; i++) {
        if (dp_same_device(list->devices[i], device)) {
            return i;
        }
    }
    return -1;
}

dp_label dp_device_list_label(const dp_device_list *list) {
    dp_label label = {""};
    for (int32_t i = 0; i < list->count; i++) {
        size_t used = strlen(label.text);
        (void)snprintf(label.text + used, sizeof label.text - used, "%s%s", i > 0 ? "," : "",
                       dp_device_label(list->devices[i]).text);
    }
    return label;
}

dp_status dp_resolve_devices(const char *text, dp_device_list *list) {
    return DP_PUBLIC(dp_parse_devices(text, list));
}
