#include "runtime/parallel/handle.h"

dp_parallel *dp_parallel_retain(dp_parallel *parallel) {
    parallel->references++;
    return parallel;
}

dp_status dp_parallel_enter(dp_parallel *parallel) {
    DP_REQUIRE_POINTER(parallel);
    DP_TRY(dp_module_enter(parallel->module));
    dp_status status = dp_check_usable(&parallel->workers);
    return status == DP_OK ? DP_OK : dp_parallel_leave(parallel, status);
}

dp_status dp_parallel_leave(dp_parallel *parallel, dp_status status) {
    return dp_module_leave(parallel->module, dp_agreement_end(&parallel->agreement, status));
}

dp_status dp_synchronize(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, dp_sync_and_report(&parallel->sync)));
}

dp_status dp_replicate(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, dp_replicate_weights(&parallel->weights)));
}
