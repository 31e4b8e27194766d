#include "examples/serve/imported.h"

#include "examples/common/onnx_library.h"
#include "examples/common/program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static bool load(const char *path, int64_t longest, dp_module **module) {
    dp_onnx *onnx = NULL;
    bool loaded =
        succeeded(dp_onnx_open(path, &onnx)) && succeeded(dp_module_create(NULL, module)) &&
        succeeded(dp_onnx_import(*module, onnx, DP_ONNX_IMPORT_OPTIONS(.longest = longest)));
    if (onnx) {
        dp_onnx_destroy(onnx);
    }
    return loaded;
}

static void print_entries(dp_module *module, const char *kind, int32_t count,
                          dp_status (*describe)(dp_module *, int32_t, dp_entry_info *)) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    for (int32_t i = 0; i < count && succeeded(describe(module, i, &info)); i++) {
        const char *type = info.dtype == DP_U8 ? "bytes" : "integers";
        printf("%-7s %s: %s [rows", kind, info.name, info.dtype == DP_F32 ? "floats" : type);
        for (int64_t j = 1; j < info.shape.rank; j++) {
            (void)(info.shape.dims[j] > 0 ? printf(", %" PRId64, info.shape.dims[j])
                                          : printf(", length"));
        }
        printf("]\n");
    }
}

bool serve_model(const char *path, int64_t longest, const dp_pool_options *options,
                 const char *socket, dp_pool **pool) {
    dp_module *module = NULL;
    dp_server *server = NULL;
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    bool serves = load(path, longest, &module);
    /* Before there are other threads, which take over the mask. It stays, since a wrapper may pass
     * the same signal on twice. */
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    serves = serves && succeeded(dp_pool_create(module, options, pool)) &&
             succeeded(dp_server_create(*pool, socket, NULL, &server));
    if (serves) {
        int signal = 0;
        print_entries(module, "input", dp_input_count(module), dp_get_input_info);
        print_entries(module, "output", dp_output_count(module), dp_get_output_info);
        printf("serving on %s\n", socket);
        fflush(stdout);
        sigwait(&endings, &signal);
    }
    dp_server_destroy(server);
    dp_module_destroy(module);
    return serves;
}
