#include "examples/resnet/model.h"

#include "examples/common/convnet.h"
#include "examples/common/program.h"
#include "examples/common/resnet.h"

static bool build(const settings *given, const image_set *images, int64_t classes,
                  dp_module **module) {
    const dp_module_options seeded = DP_INIT(dp_module_options, .seed = (uint64_t)given->seed);
    if (!succeeded(dp_module_create(&seeded, module))) {
        return false;
    }
    dp_module *net = *module;
    dp_value x = dp_input(net, "images", DP_U8, dp_make_shape(3, images->shape.dims + 1));
    if (images->shape.dims[1] == 1) {
        x = dp_concat(net, (const dp_value[]){x, x, x}, 3, 1);
    }
    x = add_normalization(net, x);
    dp_output(net, "logits", add_resnet(net, x, (resnet_kind)given->depth, classes));
    return succeeded(dp_module_status(net)) && set_normalization(net);
}

/* Only this program's own files hold the normalization, so nothing else may be missing. */
static bool load(const char *path, const dp_checkpoint *file, bool keeps_head, dp_module *module) {
    bool lacks_normalization = dp_checkpoint_shape(file, NORMALIZATION ".running_mean").rank < 0;
    dp_load_report report = DP_SIZED(dp_load_report);
    const dp_load_options options =
        DP_INIT(dp_load_options, .skip = keeps_head ? NULL : "fc", .report = &report,
                .allow = lacks_normalization ? DP_LOAD_ALLOW_MISSING : 0);
    if (dp_checkpoint_load(module, file, &options) != DP_OK) {
        return FAIL("%s; is --depth right?", dp_last_error());
    }
    return report.missing <= NORMALIZATION_PARAMETERS ||
           FAIL("%s is no whole ResNet of this --depth: %s", path, report.names);
}

static bool read_classes(const char *path, const dp_checkpoint *file, int64_t *classes) {
    dp_shape head = dp_checkpoint_shape(file, "fc.weight");
    *classes = head.dims[0];
    return head.rank == 2 || FAIL("%s has no head, fc.weight, to give logits", path);
}

bool create_model(const settings *given, const image_set *images, int64_t classes,
                  dp_module **module) {
    if (!given->init) {
        return build(given, images, classes, module);
    }
    const bool keeps_head = classes == 0;
    dp_checkpoint *file = NULL;
    bool created = succeeded(dp_checkpoint_open(given->init, &file)) &&
                   (!keeps_head || read_classes(given->init, file, &classes)) &&
                   build(given, images, classes, module) &&
                   load(given->init, file, keeps_head, *module);
    dp_checkpoint_destroy(file);
    return created;
}
