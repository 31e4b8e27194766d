#include "tests/programs/idx_fixture.h"

#include "tests/programs/command.h"

#include <stdio.h>

enum { HEIGHT = 4, CLASSES = 3, TYPE_U8 = 0x08, TYPE_I32 = 0x0C, TYPE_F32 = 0x0D };

static void put_word(FILE *file, uint32_t word) {
    for (int shift = 24; shift >= 0; shift -= 8) {
        fputc((int)(word >> shift & 0xFF), file);
    }
}

static FILE *begin_file(const char *name, uint32_t type, uint32_t rank, uint32_t rows) {
    FILE *file = fopen(scratch_path(name), "wb");
    ASSERT(file != NULL);
    put_word(file, type << 8 | rank);
    put_word(file, rows);
    return file;
}

static void put_pixel(FILE *file, uint32_t pixel, bool wide) {
    if (wide) {
        float scaled = (float)pixel / 255;
        uint32_t bits = 0;
        memcpy(&bits, &scaled, sizeof bits);
        put_word(file, bits);
    } else {
        fputc((int)pixel, file);
    }
}

static void write_part(const char *prefix, uint32_t rows, uint32_t width, bool wide) {
    FILE *images =
        begin_file(text("%s-images-idx3-ubyte", prefix), wide ? TYPE_F32 : TYPE_U8, 3, rows);
    FILE *labels =
        begin_file(text("%s-labels-idx1-ubyte", prefix), wide ? TYPE_I32 : TYPE_U8, 1, rows);
    put_word(images, HEIGHT);
    put_word(images, width);
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t label = row % CLASSES;
        for (uint32_t pixel = 0; pixel < HEIGHT * width; pixel++) {
            uint32_t noise = (row * row * 31 + pixel * 57 + rows) % 100;
            put_pixel(images, noise + (pixel % width == label ? 150 : 0), wide);
        }
        if (wide) {
            put_word(labels, label);
        } else {
            fputc((int)label, labels);
        }
    }
    ASSERT_EQUAL(fclose(images), 0);
    ASSERT_EQUAL(fclose(labels), 0);
}

static void write_folder(const char *name, uint32_t width, bool wide) {
    SUCCEEDS("rm -rf %s && mkdir %s", name, name);
    write_part(text("%s/train", name), FIXTURE_TRAIN_ROWS, width, wide);
    write_part(text("%s/t10k", name), FIXTURE_TEST_ROWS, width, wide);
}

void write_idx_folder(const char *name) {
    write_folder(name, CLASSES, false);
}

void write_wide_idx_folder(const char *name) {
    write_folder(name, CLASSES, true);
}

void write_square_idx_folder(const char *name) {
    write_folder(name, HEIGHT, false);
}
