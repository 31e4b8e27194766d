/* Opens any bytes as a model, imports it, and writes it back. The folder holds the external data
 * "data". */
#include "tests/fuzz/onnx_mutator.h"

#include <dpar/dpar.h>
#include <dpar/onnx.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/dpar-fuzz-XXXXXX";

static void require(int condition) {
    if (!condition) {
        (void)fprintf(stderr, "%s\n", dp_last_error());
        abort();
    }
}

static const char *path_of(const char *name) {
    static char path[sizeof folder + 16];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void write_file(const char *name, const void *data, size_t size) {
    /* Emptying a file first would make some file systems wait for the disk. */
    int file = open(path_of(name), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(write(file, data, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0 &&
            close(file) == 0);
}

static void remove_folder(void) {
    (void)unlink(path_of("model"));
    (void)unlink(path_of("data"));
    (void)rmdir(folder);
}

static void set_up(void) {
    static const float weights[256] = {1, 2, 3};
    require(mkdtemp(folder) != NULL && atexit(remove_folder) == 0);
    write_file("data", weights, sizeof weights);
}

/* Whatever was imported can be written back and opened again. */
static void write_back(dp_module *module, const dp_onnx *onnx) {
    dp_onnx *again = NULL;
    dp_status status = dp_onnx_save(module, onnx, path_of("model"), NULL);
    require(status == DP_OK || status == DP_ERROR_ARGUMENT);
    require(dp_onnx_open(path_of("model"), &again) == DP_OK);
    dp_onnx_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static unsigned imports;
    if (strstr(folder, "XXXXXX") != NULL) {
        set_up();
    }
    write_file("model", data, size);
    dp_onnx *onnx = NULL;
    dp_status status = dp_onnx_open(path_of("model"), &onnx);
    require(status == DP_OK || status == DP_ERROR_FORMAT || status == DP_ERROR_UNSUPPORTED ||
            (status == DP_ERROR_FILE && strstr(dp_last_error(), "external data") != NULL));
    if (status != DP_OK) {
        return 0;
    }
    dp_module *module = NULL;
    require(dp_module_create(NULL, &module) == DP_OK);
    status = dp_onnx_import(module, onnx, NULL);
    require(status == DP_OK || status == DP_ERROR_UNSUPPORTED);
    if (status == DP_OK) {
        require(dp_module_status(module) == DP_OK);
        require(dp_output_count(module) == dp_onnx_output_count(onnx));
        if (imports++ % 64 == 0) { /* it waits for the disk */
            write_back(module, onnx);
        }
    }
    dp_module_destroy(module);
    dp_onnx_destroy(onnx);
    return 0;
}
