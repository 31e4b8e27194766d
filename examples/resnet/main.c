/* dpar-resnet: fine-tunes a pretrained ResNet on images, or gives its logits. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/resnet/commands.h"
#include "examples/train/problem.h"
#include "examples/train/source.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char summary[] =
    "Fine-tunes ResNet-18 or ResNet-50 with a new head, on Fashion-MNIST or on .npy images.\n"
    "Images are uint8, of shape [rows, height, width] or [rows, 1 or 3, height, width]. Labels "
    "are\n"
    "integers from 0. The weights have torchvision's names, as in the model.safetensors of\n"
    "timm/resnet18.a1_in1k on Hugging Face.";

static settings read_settings(int argc, char **argv) {
    static const char *const depths[] = {"18", "50", NULL};
    settings given = {.data = fashion_mnist_folder(),
                      .devices = "auto",
                      .epochs = 3,
                      .batch = 128,
                      .rate = 0.005};
    const flag flags[] = {
        {"--init", "FILE", "a safetensors file to start from", .text = &given.init},
        {"--depth", NULL, "of the ResNet", .choice = &given.depth, .choices = depths},
        {"--data", "SOURCE", "IMAGES.npy,LABELS.npy or a folder of IDX files", .text = &given.data},
        {"--test", "SOURCE", "likewise (a folder's own test set)", .text = &given.test},
        {"--rows", "N", "use only the first N images of each; 0 for all", .integer = &given.rows},
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &given.devices},
        {"--precision", NULL, "of the products", .choice = &given.precision,
         .choices = precision_names},
        {"--epochs", "N", "passes over the images", .integer = &given.epochs, .minimum = 1,
         .maximum = INT32_MAX},
        {"--batch", "N", "images in a step", .integer = &given.batch, .minimum = 2},
        {"--lr", "RATE", "AdamW's at first; it falls to zero", .real = &given.rate},
        {"--head-only", NULL, "freeze all but the new head", .toggle = &given.head_only},
        {"--seed", "N", "for the new weights and the order of images", .integer = &given.seed},
        {"--save", "FILE", "write the trained weights", .text = &given.save},
        {"--logits", "FILE", "do not train: write the logits of --init for --data, as .npy",
         .text = &given.logits},
    };
    parse_flags(argc, argv, summary, flags, COUNT_OF(flags));
    if (!given.init && (given.logits || given.head_only)) {
        usage_error("%s needs --init", given.logits ? "--logits" : "--head-only");
    }
    if (given.logits && (given.save || given.test || given.head_only)) {
        usage_error("--logits does not train, so it takes no --save, --test or --head-only");
    }
    return given;
}

static bool same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Checked first, so that no training is lost. The images are read from their file throughout. */
static bool check_output(const char *path, const image_set *images) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (access(dirname(copy), W_OK) != 0) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    if (is_folder(path)) {
        return FAIL("%s is a folder", path);
    }
    return !same_file(path, images->path) || FAIL("%s would replace the images", path);
}

static bool run(const settings *given, image_set *train, image_set *test) {
    const char *output = given->logits ? given->logits : given->save;
    if (!images_open(given->data, false, given->rows, train) ||
        (output && !check_output(output, train))) {
        return false;
    }
    if (given->logits) {
        return write_logits(given, train);
    }
    const char *test_source = !given->test && is_folder(given->data) ? given->data : given->test;
    if (test_source && !images_open(test_source, true, given->rows, test)) {
        return false;
    }
    if (!given->init) {
        complain("without --init, the network starts from random ones");
    }
    return fine_tune(given, train, test);
}

int main(int argc, char **argv) {
    const settings given = read_settings(argc, argv);
    image_set train = {0};
    image_set test = {0};
    bool done = run(&given, &train, &test);
    images_close(&train);
    images_close(&test);
    return exit_status(done);
}
