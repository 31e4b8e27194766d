/* Describing devices, and resolving lists of them. */
#include "tests/support/support.h"

#include <ctype.h>
#include <stdlib.h>

static dp_device_list resolved(const char *list) {
    dp_device_list result;
    set_context("the list \"%s\"", list != NULL ? list : "(NULL)");
    ASSERT_OK(dp_resolve_devices(list, &result));
    return result;
}

static void assert_resolves_to(const char *list, dp_device device) {
    ASSERT_EQUAL(resolved(list).count, 1);
    ASSERT_DEVICE(resolved(list).devices[0], device);
}

static dp_device_info device_info(dp_device device) {
    dp_device_info info = DP_SIZED(dp_device_info);
    ASSERT_OK(dp_get_device_info(device, &info));
    return info;
}

static dp_system_info system_info(void) {
    dp_system_info info = DP_SIZED(dp_system_info);
    ASSERT_OK(dp_get_system_info(&info));
    return info;
}

TEST(entries_keep_their_order_and_shares) {
    dp_device_list list =
        resolved(text("%s=3,cpu,%s=0.5", label_of(device_at(0)), label_of(device_at(1))));
    ASSERT_EQUAL(list.count, 3);
    ASSERT_DEVICE(list.devices[0], device_at(0));
    ASSERT_DEVICE(list.devices[1], dp_cpu());
    ASSERT_DEVICE(list.devices[2], device_at(1));
    ASSERT_SAME_BITS(from_doubles(list.shares, 3), FLOATS(3, 1, 0.5));
}

TEST(a_list_has_a_longest_length) {
    dp_device_list list;
    ASSERT_EQUAL(resolved(devices(DP_MAX_DEVICES)).count, DP_MAX_DEVICES);
    ASSERT_REFUSED(dp_resolve_devices(devices(DP_MAX_DEVICES + 1), &list), "64");
}

TEST_IF(malformed_lists_are_refused, on_cpu()) {
    static const char *const lists[] = {
        "",       ",",     "cpu,",    ",cpu",    "cpu,,cpu",  "=2",     "cpu=",    "cpu=0",
        "cpu=-1", "cpu=x", "cpu=nan", "cpu=inf", "cpu=1e999", "cpu=2x", "cpu=1=2", "cuda:"};
    dp_device_list list;
    for (int i = 0; i < COUNT_OF(lists); i++) {
        set_context("the list \"%s\"", lists[i]);
        ASSERT_REFUSED(dp_resolve_devices(lists[i], &list), "dp_resolve_devices");
    }
    ASSERT_REFUSED(dp_resolve_devices("cpu", NULL), "NULL");
    ASSERT(dp_resolve_devices(text("%09999d", 7), &list) != DP_OK);
}

TEST(a_missing_gpu_is_named_and_never_replaced) {
    static const char *const entries[] = {"cuda:999", "cuda:GPU-none", "cuda:ffff:fe:1f.7",
                                          "abacus", "cuda:4294967296"};
    for (int i = 0; i < COUNT_OF(entries); i++) {
        dp_parallel *parallel = NULL;
        const char *list = text("cpu,%s", entries[i]);
        ASSERT_FAILS(dp_parallel_create(NULL, DP_PARALLEL_OPTIONS(.devices = list), &parallel),
                     DP_ERROR_NO_DEVICE, entries[i]);
        ASSERT(parallel == NULL);
    }
}

TEST_IF(the_cpu_is_described, on_cpu()) {
    dp_device_info info = device_info(dp_cpu());
    ck_assert_str_eq(info.label, "cpu");
    ASSERT(info.processors >= 1 && info.memory_bytes > 0 && info.name[0] != '\0');
    ASSERT(info.capability == 0 && info.uuid[0] == '\0' && info.unusable[0] == '\0');
    ASSERT_FAILS(dp_get_device_info(dp_cuda(999), &info), DP_ERROR_NO_DEVICE, "999");
    ASSERT_REFUSED(dp_get_device_info((dp_device){7, 0}, &info), "7");
}

/* Each test on `cpu` has its own process, in which CUDA has not read the variable yet. */
TEST_IF(with_no_gpu_only_auto_falls_back, on_cpu()) {
    ASSERT_EQUAL(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    ASSERT_EQUAL(system_info().gpu_count, 0);
    ASSERT(system_info().no_gpu_reason[0] != '\0');
    assert_resolves_to("auto", dp_cpu());
    assert_resolves_to(NULL, dp_cpu());
    static const char *const lists[] = {"all", "best", "cuda", "cuda:0"};
    for (int i = 0; i < COUNT_OF(lists); i++) {
        dp_device_list list;
        ASSERT_FAILS(dp_resolve_devices(lists[i], &list), DP_ERROR_NO_DEVICE,
                     system_info().no_gpu_reason);
    }
}

TEST_IF(a_gpu_is_found_by_each_of_its_names, on_gpus()) {
    dp_device gpu = device_at(0);
    dp_device_info info = device_info(gpu);
    ck_assert_str_eq(info.label, label_of(gpu));
    ASSERT(info.capability >= 50 && info.processors > 0 && info.memory_bytes > 0);
    assert_resolves_to("cuda", dp_cuda(0));
    assert_resolves_to(text("%d", gpu.index), gpu);
    assert_resolves_to(info.uuid, gpu);
    assert_resolves_to(text("cuda:%s", info.pci_address), gpu);
    if (system_info().gpu_count == 1) {
        assert_resolves_to(text("cuda:%.8s", info.uuid), gpu);
        assert_resolves_to(strchr(info.pci_address, ':') + 1, gpu);
        for (char *letter = info.name; *letter != '\0'; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        assert_resolves_to(text("cuda:%s", info.name + 1), gpu);
    }
}

TEST_IF(auto_and_best_pick_gpus, on_gpus()) {
    dp_device_list usable = resolved("auto");
    ASSERT_EQUAL(usable.count, gpu_count());
    ASSERT_EQUAL(resolved("best").count, 1);
    dp_device best = resolved("best").devices[0];
    ASSERT_EQUAL(best.kind, DP_DEVICE_CUDA);
    for (int64_t i = 0; i < usable.count; i++) {
        ASSERT_EQUAL(usable.devices[i].kind, DP_DEVICE_CUDA);
        ASSERT(device_info(usable.devices[i]).capability <= device_info(best).capability);
    }
    dp_device_list all;
    bool all_usable = system_info().gpu_count == gpu_count();
    ASSERT_EQUAL(dp_resolve_devices("all", &all), all_usable ? DP_OK : DP_ERROR_NO_DEVICE);
    ASSERT(!all_usable || all.count == gpu_count());
}
