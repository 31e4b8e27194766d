/* dpar-resnet on tiny images. timm_logits.py checks it against a real checkpoint. */
#include "tests/programs/command.h"
#include "tests/programs/idx_fixture.h"

#include <stdio.h>
#include <string.h>

enum { ROWS = 8, SIDE = 8, PIXELS = 3 * SIDE * SIDE, HEADER_BYTES = 128 };

static void write_npy(const char *name, const char *type, const char *shape, const void *data,
                      size_t bytes) {
    FILE *file = fopen(scratch_path(name), "wb");
    ASSERT(file != NULL);
    fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, HEADER_BYTES - 10, 0,
            text("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", type, shape));
    ASSERT(fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}

/* x.npy has red and green images in turn, with noise. two.npy and three.npy are labels for them. */
static void write_images(void) {
    uint8_t pixels[ROWS][PIXELS];
    rng random = {1};
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < PIXELS; i++) {
            int brightness = i / (SIDE * SIDE) == row % 2 ? 200 : 0;
            pixels[row][i] = (uint8_t)(brightness + random_between(&random, 0, 55));
        }
    }
    write_npy("x.npy", "|u1", "8, 3, 8, 8", pixels, sizeof pixels);
    write_npy("two.npy", "<i8", "8,", (const int64_t[]){0, 1, 0, 1, 0, 1, 0, 1}, 64);
    write_npy("three.npy", "|u1", "8,", (const uint8_t[]){2, 0, 2, 0, 2, 0, 2, 0}, 8);
}

static floats read_logits(const char *name, int64_t classes) {
    const byte_string file = read_whole(scratch_path(name));
    floats logits = filled(ROWS * classes, 0);
    ASSERT_EQUAL(file.count, HEADER_BYTES + sizeof(float) * (size_t)logits.count);
    memcpy(logits.at, file.at + HEADER_BYTES, file.count - HEADER_BYTES);
    return logits;
}

static bool same_tensor(const char *name, dp_shape shape) {
    floats values[2];
    for (int i = 0; i < 2; i++) {
        dp_module *net = empty_module(1);
        dp_parameter(net, name, shape, NULL);
        ASSERT_OK(load_from(scratch_path(i ? "tuned" : "base"), net,
                            DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA)));
        values[i] = parameter_of(net, name);
    }
    return same_bits(values[0], values[1]);
}

TEST_IF(a_saved_network_gives_logits_and_takes_a_new_head, can_convolve() && !on_multi_gpu()) {
    write_images();
    const char *resnet = text("dpar-resnet --devices %s", devices(1));
    SUCCEEDS("%s --data x.npy,two.npy --epochs 4 --save base", resnet);
    outcome tuned = SUCCEEDS("%s --init base --data x.npy,three.npy --test x.npy,three.npy "
                             "--head-only --epochs 10 --lr 0.05 --save tuned",
                             resnet);
    ASSERT_CONTAINS(strstr(tuned.output, "epoch 10"), "test accuracy 100.00%");
    ASSERT(same_tensor("layer4.1.conv2.weight", DP_SHAPE(512, 512, 3, 3)));
    ASSERT(same_tensor("bn1.running_mean", DP_SHAPE(64)));

    SUCCEEDS("%s --init tuned --data x.npy --batch 3 --logits y.npy", resnet);
    const floats logits = read_logits("y.npy", 3);
    for (int64_t row = 0; row < ROWS; row++) {
        ASSERT_EQUAL(logits.at[3 * row + 2] > logits.at[3 * row], row % 2 == 0);
    }

    SUCCEEDS("%s --init base --data x.npy,three.npy --epochs 1 --save tuned", resnet);
    ASSERT(!same_tensor("bn1.weight", DP_SHAPE(64)));
    ASSERT(same_tensor("normalize.running_mean", DP_SHAPE(3)));
    assert_refused(shell("%s --init base --depth 50 --data x.npy,two.npy", resnet), 1, "--depth");
}

static floats logits_after_tuning(int replicas) {
    const char *resnet = text("dpar-resnet --precision fp32 --devices %s", devices(replicas));
    SUCCEEDS("%s --data x.npy,three.npy --epochs 1 --save tuned", resnet);
    SUCCEEDS("%s --init tuned --data x.npy --logits y.npy", resnet);
    return read_logits("y.npy", 3);
}

/* The step changes the logits by their own size. AdamW moves a weight as far for a gradient of
 * rounding errors as for any other, which accounts for a thousandth of that. */
TEST_IF(several_devices_tune_as_one_does, can_convolve()) {
    write_images();
    const floats expected = logits_after_tuning(1);
    ASSERT_CLOSE(logits_after_tuning(several()), expected, 1e-2);
}

TEST_IF(a_folder_of_grey_images_brings_its_test_set, on_cpu()) {
    write_idx_folder("data");
    ASSERT_CONTAINS(SUCCEEDS("dpar-resnet --devices cpu --data data --rows 4 --epochs 1").output,
                    "test accuracy");
}

TEST_IF(unsuitable_data_is_refused, on_cpu()) {
    static const uint8_t zeros[ROWS * PIXELS];
    write_images();
    write_npy("last.npy", "|u1", "8, 8, 8, 3", zeros, sizeof zeros);
    write_npy("floats.npy", "<f4", "8, 3, 4, 4", zeros, sizeof zeros);
    write_npy("flat.npy", "|u1", "8, 192", zeros, sizeof zeros);
    write_npy("small.npy", "|u1", "8, 4, 4", zeros, 128);
    write_npy("few.npy", "|u1", "7,", zeros, 7);
    write_npy("negative.npy", "|i1", "8,", (const int8_t[]){0, 1, -1, 0, 0, 0, 0, 0}, 8);
    static const char *const cases[][2] = {
        {"last.npy,two.npy", "transpose(0, 3, 1, 2)"},
        {"floats.npy,two.npy", "uint8"},
        {"flat.npy,two.npy", "its shape must be"},
        {"x.npy,few.npy", "has 7 labels"},
        {"x.npy,negative.npy", "row 3"},
        {"x.npy", "has no labels"},
        {"x.npy,two.npy --test small.npy,two.npy", "differ in size"},
        {"x.npy,two.npy --save absent/weights", "absent/weights"},
        {"x.npy --init w --logits x.npy", "would replace the images"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(shell("dpar-resnet --devices cpu --data %s", cases[i][0]), 1, cases[i][1]);
    }
    assert_refused(shell("dpar-resnet --logits y.npy"), 2, "needs --init");
}

SKIP_WITHOUT_CUDNN
