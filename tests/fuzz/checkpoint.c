/* Opens any bytes as a checkpoint, and loads them in every way into the model of the version 1
 * fixture. A load that fails must leave the module as it was. The bytes may be an index, whose
 * folder holds the shards "1" and "2". */
#include <dpar/dpar.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct {
    int file;
    char folder[32];
    char path[48];
    dp_module *module;
    dp_optimizer *optimizer;
    dp_loader *loader;
} subject;

static void require(int condition) {
    if (!condition) {
        (void)fprintf(stderr, "%s\n", dp_last_error());
        abort();
    }
}

static dp_module *model(void) {
    dp_module *net = NULL;
    require(dp_module_create(NULL, &net) == DP_OK);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(6));
    dp_value h = dp_linear_with(net, "fc1", x, 9, DP_LINEAR_OPTIONS(.no_bias = 1));
    dp_value tied = dp_linear_using(net, x, dp_find_parameter(net, "fc1.weight"), dp_no_value());
    h = dp_batch_norm(net, "norm", dp_add(net, h, tied), NULL);
    dp_output(net, "logits", dp_linear(net, "fc2", h, 4));
    return net;
}

static const char *path_of(const char *name) {
    (void)snprintf(subject.path, sizeof subject.path, "%s/%s", subject.folder, name);
    return subject.path;
}

static void remove_folder(void) {
    (void)unlink(path_of("1"));
    (void)unlink(path_of("2"));
    (void)unlink(path_of("input"));
    (void)rmdir(subject.folder);
}

static void save_shard(const char *name, const char *parameter, dp_shape shape) {
    dp_module *net = NULL;
    require(dp_module_create(NULL, &net) == DP_OK);
    dp_parameter(net, parameter, shape, NULL);
    require(dp_checkpoint_save(net, path_of(name), NULL) == DP_OK);
    dp_module_destroy(net);
}

static void make_folder(void) {
    (void)snprintf(subject.folder, sizeof subject.folder, "/tmp/dpar-fuzz-XXXXXX");
    require(mkdtemp(subject.folder) != NULL && atexit(remove_folder) == 0);
    save_shard("1", "fc1.weight", DP_SHAPE(9, 6));
    save_shard("2", "fc2.module.weight", DP_SHAPE(9, 4));
    subject.file = open(path_of("input"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static void read_tensors(const dp_checkpoint *checkpoint) {
    for (int32_t i = 0; i < dp_checkpoint_tensor_count(checkpoint); i++) {
        dp_tensor *tensor = NULL;
        dp_status status =
            dp_checkpoint_read(checkpoint, dp_checkpoint_tensor_name(checkpoint, i), &tensor);
        require(status == DP_OK || status == DP_ERROR_ARGUMENT || status == DP_ERROR_UNSUPPORTED);
        require((status == DP_OK) == (tensor != NULL));
        dp_tensor_destroy(tensor);
    }
}

static void set_up(void) {
    dp_parallel *parallel = NULL;
    dp_tensor *rows = NULL;
    make_folder();
    subject.module = model();
    require(dp_parallel_create(subject.module, DP_PARALLEL_OPTIONS(.devices = "cpu"), &parallel) ==
            DP_OK);
    require(dp_optimizer_create(parallel, NULL, &subject.optimizer) == DP_OK);
    require(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(26), &rows) == DP_OK);
    require(dp_loader_create(parallel, &rows, 1, DP_LOADER_OPTIONS(.batch_rows = 8),
                             &subject.loader) == DP_OK);
    dp_tensor_destroy(rows);
    dp_parallel_destroy(parallel);
}

static int loads(const dp_checkpoint *checkpoint, const dp_load_options *options) {
    uint64_t version = dp_module_version(subject.module);
    dp_status status = dp_checkpoint_load(subject.module, checkpoint, options);
    require(status == DP_OK || status == DP_ERROR_ARGUMENT || status == DP_ERROR_FORMAT);
    require((status == DP_OK) == (dp_module_version(subject.module) != version));
    return status == DP_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (subject.module == NULL) {
        set_up();
    }
    require(ftruncate(subject.file, (off_t)size) == 0 &&
            pwrite(subject.file, data, size, 0) == (ssize_t)size);
    dp_checkpoint *checkpoint = NULL;
    dp_status status = dp_checkpoint_open(path_of("input"), &checkpoint);
    require(status == DP_OK || status == DP_ERROR_FORMAT || status == DP_ERROR_UNSUPPORTED ||
            (status == DP_ERROR_FILE && strstr(dp_last_error(), "shard") != NULL));
    if (status != DP_OK) {
        return 0;
    }
    (void)dp_checkpoint_shape(checkpoint, "fc1.weight");
    loads(checkpoint, DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_MISSING | DP_LOAD_ALLOW_EXTRA |
                                               DP_LOAD_ALLOW_MISSHAPEN));
    read_tensors(checkpoint);
    const dp_rename rename = {"norm.*", "1.*"};
    const char *const patterns[] = {"fc2", "*.running_*"};
    loads(checkpoint,
          DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_MISSING | DP_LOAD_ALLOW_EXTRA, .renames = &rename,
                          .rename_count = 1, .transposes = patterns, .transpose_count = 1,
                          .skips = patterns + 1, .skip_count = 1));
    if (loads(checkpoint,
              DP_LOAD_OPTIONS(.optimizer = subject.optimizer, .loader = subject.loader))) {
        dp_batch batch = DP_SIZED(dp_batch);
        require(dp_loader_next(subject.loader, &batch) == DP_OK && batch.rows > 0);
    }
    dp_checkpoint_destroy(checkpoint);
    return 0;
}
