/* Finding a card on a machine whose PCI order is not CUDA's. CMakeLists.txt describes it. */
#include "tests/support/support.h"
#include "tests/virtual_gpus/virtual_gpus.h"

static int64_t calls_before_main = -1;

/* The libraries' constructors have run by now. */
__attribute__((constructor)) static void note_calls(void) {
    calls_before_main = vgpu_find() != NULL ? vgpu_find()->calls() : -1;
}

TEST(loading_the_library_makes_no_cuda_call) {
    ASSERT_EQUAL(calls_before_main, 0);
    ASSERT(vgpu_find()->calls() > 0);
}

static dp_device only_device(const char *entry) {
    dp_device_list list;
    set_context("\"%s\"", entry);
    ASSERT_OK(dp_resolve_devices(entry, &list));
    ASSERT_EQUAL(list.count, 1);
    return list.devices[0];
}

TEST(name_uuid_and_pci_address_each_find_the_card) {
    ASSERT_DEVICE(only_device("cuda:Alpha"), dp_cuda(0));
    ASSERT_DEVICE(only_device("beta 40"), dp_cuda(1));
    ASSERT_DEVICE(only_device("cuda:GPU-5f00"), dp_cuda(0));
    ASSERT_DEVICE(only_device("GPU-5f01"), dp_cuda(1));
    ASSERT_DEVICE(only_device("cuda:0000:c1:00.0"), dp_cuda(0));
    ASSERT_DEVICE(only_device("cuda:3B:00.0"), dp_cuda(1));

    dp_device_info info = DP_SIZED(dp_device_info);
    ASSERT_OK(dp_get_device_info(dp_cuda(1), &info));
    ASSERT_CONTAINS(info.pci_address, "0000:3b:00.0");
    ASSERT_EQUAL(info.memory_bytes, INT64_C(4096) << 20);
    ASSERT_DEVICE(only_device(info.uuid), dp_cuda(1));
}

TEST(an_ambiguous_or_hidden_card_is_an_error_that_lists_the_visible_ones) {
    static const char *const entries[] = {"cuda:Card",     "cuda:GPU-5f",  "cuda:3",
                                          "cuda:GPU-5f03", "cuda:af:00.0", "cuda:Delta"};
    for (int i = 0; i < COUNT_OF(entries); i++) {
        dp_device_list list;
        set_context("\"%s\"", entries[i]);
        ASSERT_FAILS(dp_resolve_devices(entries[i], &list), DP_ERROR_NO_DEVICE, "Card Alpha 20",
                     "Card Beta 40");
    }
}

TEST(only_auto_passes_over_a_card_that_is_too_old) {
    dp_device_list list;
    ASSERT_OK(dp_resolve_devices("auto", &list));
    ASSERT_EQUAL(list.count, 2);
    ASSERT_DEVICE(list.devices[1], dp_cuda(1));
    ASSERT_DEVICE(only_device("best"), dp_cuda(1));
    ASSERT_FAILS(dp_resolve_devices("all", &list), DP_ERROR_NO_DEVICE, "cuda:2");
    dp_parallel *parallel = NULL;
    ASSERT_FAILS(dp_parallel_create(mlp(), DP_PARALLEL_OPTIONS(.devices = "cuda:Old"), &parallel),
                 DP_ERROR_NO_DEVICE, "cuda:2", "6.1");
}

TEST(looking_makes_no_context) {
    dp_device_list list;
    ASSERT_OK(dp_resolve_devices("auto", &list));
    for (int device = 0; device < 3; device++) {
        ASSERT(!vgpu_find()->usage(device).has_context);
    }
}
