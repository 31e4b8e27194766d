#include "tests/programs/command.h"

TEST(the_table_describes_each_device) {
    outcome result = SUCCEEDS("dpar-devices --devices %s", devices(several()));
    ASSERT_CONTAINS(result.output, text("resolves to %s\n", devices(several())));
    for (int i = 0; i < several(); i++) {
        dp_device_info info = DP_SIZED(dp_device_info);
        ASSERT_OK(dp_get_device_info(device_at(i), &info));
        const char *start = strstr(result.output, text("\n%s ", info.label));
        ASSERT(start != NULL);
        const char *row = text("%.*s", (int)strcspn(start + 1, "\n"), start + 1);
        ASSERT_CONTAINS(row, info.name);
        ASSERT_CONTAINS(row, text("%.1f GiB", (double)info.memory_bytes / (1 << 30)));
        ASSERT_CONTAINS(row, info.uuid);
        ASSERT_CONTAINS(row, info.pci_address);
    }
}

TEST_IF(a_bare_list_is_resolved_with_its_shares, on_cpu()) {
    ASSERT_CONTAINS(SUCCEEDS("dpar-devices cpu=3,cpu=1").output, "resolves to cpu=3,cpu\n");
}

TEST_IF(without_a_gpu_it_says_why_and_picks_the_cpu, on_cpu()) {
    outcome result = SUCCEEDS("CUDA_VISIBLE_DEVICES= dpar-devices");
    ASSERT_CONTAINS(result.output, "No GPU: ");
    ASSERT_CONTAINS(result.output, "\"auto\" resolves to cpu\n");
}

TEST_EACH(a_missing_device_is_an_error, on_cpu() ? 2 : 0) {
    outcome result = shell("dpar-devices cuda:99 %s", iteration ? "--check" : "");
    ASSERT_CONTAINS(expect_status(result, 1).errors, "cuda:99");
}

TEST(the_check_passes) {
    outcome result = SUCCEEDS("dpar-devices --check --devices %s", devices(several()));
    ASSERT_CONTAINS(result.output, "driver");
    ASSERT_CONTAINS(result.output, on_multi_gpu() ? "ok through NCCL" : "ok through copies");
    ASSERT_CONTAINS(result.output, on_multi_gpu() ? "cuda:1 to cuda:0" : "not checked");
    ASSERT_CONTAINS(result.output, "are fit");
}

TEST_IF(a_check_of_one_device_claims_no_exchange, on_cpu()) {
    ASSERT_CONTAINS(SUCCEEDS("dpar-devices --check cpu").output, "nothing to exchange");
}

/* The program is stopped in mid-check until its deadline has passed. */
TEST_IF(a_stalled_check_ends_with_advice, on_cpu()) {
    outcome result = shell("mkfifo pipe; dpar-devices --check --timeout 1 %s >pipe & "
                           "{ read -r; kill -STOP $!; sleep 1.2; kill -CONT $!; cat; } <pipe; "
                           "wait $!",
                           devices(16));
    ASSERT_CONTAINS(expect_status(result, 1).output, "the deadline passed while");
    ASSERT_CONTAINS(result.output, "Advice");
}
