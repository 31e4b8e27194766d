/* Files, checkpoints and loaders that last until the test ends. */
#ifndef DPAR_TESTS_CHECKPOINTS_H
#define DPAR_TESTS_CHECKPOINTS_H

#include "tests/support/rig.h"

typedef struct byte_string {
    size_t count;
    char *at;
} byte_string;

/* A path in a folder of the test's own, which goes with its files when the test ends. */
const char *temporary_path(const char *name);
int temporary_file_count(void);
void remove_temporary_folder(void);

/* A file in tests/fixtures/checkpoints. */
const char *checkpoint_fixture(const char *stem);

byte_string read_whole(const char *path);
const char *write_temporary(const char *name, byte_string bytes);
bool same_bytes(byte_string a, byte_string b);

dp_checkpoint *open_checkpoint(const char *path);
dp_status load_from(const char *path, dp_module *module, const dp_load_options *options);

dp_loader *loader_for(rig run, dp_tensor *const *arrays, int32_t count,
                      const dp_loader_options *options);
dp_batch next_batch(dp_loader *loader);
dp_loader_info loader_info(dp_loader *loader);

/* For a loader of inputs and labels. */
void train_from(rig run, dp_loader *loader, int steps);

#endif
