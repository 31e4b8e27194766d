#include "tests/onnx/support/imports.h"

#include "tests/support/checkpoints.h"

#include <string.h>

static void destroy_model(void *onnx) {
    dp_onnx_destroy(onnx);
}

dp_onnx *open_model(const char *path) {
    dp_onnx *onnx = NULL;
    ASSERT_OK(dp_onnx_open(path, &onnx));
    return own_with(onnx, destroy_model);
}

dp_status try_import(const char *path, dp_module **module) {
    dp_onnx *onnx = NULL;
    dp_module *made = empty_module(1);
    dp_status status = dp_onnx_open(path, &onnx);
    status = status != DP_OK ? status : dp_onnx_import(made, onnx, NULL);
    dp_onnx_destroy(onnx);
    if (module != NULL) {
        *module = made;
    }
    return status;
}

dp_module *imported(const char *path) {
    dp_module *module = NULL;
    ASSERT_OK(try_import(path, &module));
    return module;
}

rig start_evaluating(dp_module *module, int replicas) {
    const rig run = start(module, replicas);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    return run;
}

const char *latest_plan(rig run) {
    int64_t length = 0;
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, NULL, 0, &length));
    char *plan = allocate((size_t)length + 1);
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, plan, length + 1, NULL));
    return plan;
}

static void free_message(void *message) {
    protobuf_c_message_free_unpacked(message, NULL);
}

Onnx__ModelProto *parse_model(const char *path) {
    const byte_string bytes = read_whole(path);
    Onnx__ModelProto *model =
        onnx__model_proto__unpack(NULL, bytes.count, (const uint8_t *)bytes.at);
    ASSERT(model != NULL);
    return own_with(model, free_message);
}

const char *write_model(const char *name, const Onnx__ModelProto *model) {
    uint8_t *bytes = allocate(onnx__model_proto__get_packed_size(model));
    return write_temporary(name,
                           (byte_string){onnx__model_proto__pack(model, bytes), (char *)bytes});
}

void *grown_list(const void *list, size_t count) {
    void *grown = allocate((count + 1) * sizeof(void *));
    return count > 0 ? memcpy(grown, list, count * sizeof(void *)) : grown;
}
