#include "tests/support/checkpoints.h"

#include "tests/support/owned.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];

const char *temporary_path(const char *name) {
    if (folder[0] == '\0') {
        (void)snprintf(folder, sizeof folder, "/tmp/dpar-test-XXXXXX");
        ASSERT(mkdtemp(folder) != NULL);
        own(folder, OWNED_TEMPORARY_FOLDER);
    }
    return text("%s/%s", folder, name);
}

static int visit_temporary_files(bool removes) {
    DIR *listing = opendir(folder);
    ASSERT(listing != NULL);
    int count = 0;
    for (struct dirent *file = readdir(listing); file != NULL; file = readdir(listing)) {
        count += strcmp(file->d_name, ".") != 0 && strcmp(file->d_name, "..") != 0;
        if (removes) {
            char path[sizeof folder + sizeof file->d_name];
            (void)snprintf(path, sizeof path, "%s/%s", folder, file->d_name);
            (void)unlink(path);
        }
    }
    closedir(listing);
    return count;
}

int temporary_file_count(void) {
    return visit_temporary_files(false);
}

void remove_temporary_folder(void) {
    visit_temporary_files(true);
    (void)rmdir(folder);
    folder[0] = '\0';
}

const char *checkpoint_fixture(const char *stem) {
    return text("%s/checkpoints/%s.safetensors", DPAR_FIXTURES, stem);
}

byte_string read_whole(const char *path) {
    struct stat facts;
    FILE *file = fopen(path, "rb");
    ASSERT(file != NULL && stat(path, &facts) == 0);
    byte_string bytes = {(size_t)facts.st_size, allocate((size_t)facts.st_size + 1)};
    ASSERT_EQUAL(fread(bytes.at, 1, bytes.count, file), bytes.count);
    ASSERT_EQUAL(fclose(file), 0);
    return bytes;
}

const char *write_temporary(const char *name, byte_string bytes) {
    const char *path = temporary_path(name);
    FILE *file = fopen(path, "wb");
    ASSERT(file != NULL);
    ASSERT_EQUAL(fwrite(bytes.at, 1, bytes.count, file), bytes.count);
    ASSERT_EQUAL(fclose(file), 0);
    return path;
}

bool same_bytes(byte_string a, byte_string b) {
    return a.count == b.count && memcmp(a.at, b.at, a.count) == 0;
}

dp_checkpoint *open_checkpoint(const char *path) {
    dp_checkpoint *checkpoint = NULL;
    ASSERT_OK(dp_checkpoint_open(path, &checkpoint));
    return OWN(checkpoint);
}

dp_status load_from(const char *path, dp_module *module, const dp_load_options *options) {
    dp_checkpoint *checkpoint = NULL;
    dp_status status = dp_checkpoint_open(path, &checkpoint);
    if (status == DP_OK) {
        status = dp_checkpoint_load(module, checkpoint, options);
    }
    dp_checkpoint_destroy(checkpoint);
    return status;
}

dp_loader *loader_for(rig run, dp_tensor *const *arrays, int32_t count,
                      const dp_loader_options *options) {
    dp_loader *loader = NULL;
    ASSERT_OK(dp_loader_create(run.parallel, arrays, count, options, &loader));
    return OWN(loader);
}

dp_batch next_batch(dp_loader *loader) {
    dp_batch next = DP_SIZED(dp_batch);
    ASSERT_OK(dp_loader_next(loader, &next));
    return next;
}

dp_loader_info loader_info(dp_loader *loader) {
    dp_loader_info info = DP_SIZED(dp_loader_info);
    ASSERT_OK(dp_get_loader_info(loader, &info));
    return info;
}

void train_from(rig run, dp_loader *loader, int steps) {
    for (int i = 0; i < steps; i++) {
        dp_batch next = next_batch(loader);
        ASSERT_OK(dp_train_step(run.trainer, &next.tensors[0], &next.tensors[1]));
    }
}
