/* dpar-train and dpar-serve with --model. */
/* Placements: cpu */
#include "tests/onnx/support/script.h"
#include "tests/programs/trainer_fixture.h"
#include "tests/support/checkpoints.h"

#include <stdio.h>
#include <string.h>

#define TRAIN "dpar-train --json --devices cpu,cpu "
#define LINEAR                                                                                     \
    "input x float batch,7; weight w float 3,7; weight b float 3; y = Gemm x w b transB=1; "       \
    "output y"
#define TOKENS                                                                                     \
    "input ids int64 batch,length; weight table float 5,3; weight one int64 1 1;"                  \
    "e = Gather table ids; y = ReduceMean e one keepdims=0; output y"

static void put_model(const char *script) {
    SUCCEEDS("cp '%s' m.onnx", file_from(script));
}

static void put_array(const char *name, const char *shape, floats values) {
    FILE *file = fopen(scratch_path(name), "wb");
    ASSERT(file != NULL);
    const char *header = text("{'descr': '<f4', 'fortran_order': False, 'shape': (%s)}", shape);
    ASSERT(fprintf(file, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header) > 0);
    ASSERT_EQUAL(fwrite(values.at, sizeof(float), (size_t)values.count, file), values.count);
    ASSERT_EQUAL(fclose(file), 0);
}

static floats case_values(const char *name) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_checkpoint_read(open_checkpoint(ONNX_FIXTURES "/cnn.safetensors"), name, &tensor));
    return values_of(OWN(tensor));
}

#define ON_IMAGES "--data x.npy,y.npy --optimizer sgd --lr 0.01 --no-shuffle "

static void put_images(void) {
    SUCCEEDS("cp '" ONNX_FIXTURES "/cnn.train.onnx' m.onnx");
    put_array("x.npy", "5, 3, 8, 8", case_values("input0"));
    put_array("y.npy", "5,", case_values("labels"));
}

TEST(a_saved_onnx_file_goes_on_with_pytorchs_losses) {
    put_images();
    const outcome first = SUCCEEDS(TRAIN ON_IMAGES "--model m.onnx --epochs 3 --save m.onnx");
    const outcome second = SUCCEEDS(TRAIN ON_IMAGES "--model m.onnx --epochs 2");
    ASSERT_CLOSE(joined(json_column(first, "loss"), json_column(second, "loss")),
                 case_values("losses"), 1e-4);
}

TEST(a_run_resumes_predicts_and_converts_from_another_folder) {
    put_images();
    SUCCEEDS(TRAIN ON_IMAGES "--model m.onnx --epochs 3 --save run; mkdir other");
    const outcome rest = SUCCEEDS("cd other; " TRAIN "--resume ../run --epochs 5 --save ../run");
    ASSERT_CLOSE(json_column(rest, "loss"), part_of(case_values("losses"), 3, 2), 1e-4);
    SUCCEEDS(TRAIN "--resume run --save done.onnx");
    const outcome from_onnx = SUCCEEDS(TRAIN ON_IMAGES "--model done.onnx --epochs 1");
    const outcome from_run = SUCCEEDS(TRAIN ON_IMAGES "--init run --epochs 1");
    ASSERT_SAME_BITS(json_column(from_onnx, "loss"), json_column(from_run, "loss"));

    const floats scores = forward(start_evaluating(imported(scratch_path("done.onnx")), 1),
                                  tensor_of(DP_SHAPE(5, 3, 8, 8), case_values("input0")));
    const floats classes = printed_numbers(
        SUCCEEDS("cd other; dpar-train --devices cpu --predict ../run --data ../x.npy |"
                 "tail -n +2 | cut -d, -f1"));
    ASSERT_EQUAL(classes.count, 5);
    for (int i = 0; i < scores.count; i++) {
        ASSERT(scores.at[i] <= scores.at[i / 4 * 4 + (int)classes.at[i / 4]]);
    }
}

TEST(integers_settle_a_length_and_labels_keep_their_places) {
    put_model(TOKENS);
    put_array("x.npy", "4, 2", FLOATS(0, 1, 4, 3, 1, 1, 3, 3));
    put_array("y.npy", "4,", FLOATS(2, 0, 2, 0));
    SUCCEEDS(TRAIN "--model m.onnx --data x.npy,y.npy --lr 0.1 --save new.onnx");
    const floats table = parameter_of(imported(scratch_path("new.onnx")), "table");
    ASSERT(table.at[1 * 3 + 2] > table.at[1 * 3 + 1] + 1 &&
           table.at[3 * 3] > table.at[3 * 3 + 1] + 1);
    put_array("x.npy", "4, 2", FLOATS(0, 1, 4, 3, 1, 1.5, 3, 3));
    assert_refused(shell(TRAIN "--model m.onnx --data x.npy,y.npy"), 1, "row 3 has 1.5");
}

TEST(a_regression_has_the_squared_error) {
    put_model("input x float batch,1; weight w float 1 2; y = Mul x w; output y");
    SUCCEEDS("printf 'x,y\\n1,5\\n2,3\\n' >rows.csv");
    const outcome run = SUCCEEDS(TRAIN "--model m.onnx --data rows.csv --label y --regression "
                                       "--no-normalize --epochs 1");
    ASSERT_CLOSE(json_column(run, "loss"), FLOATS(5), ROUNDING);
}

TEST(what_does_not_fit_is_refused) {
    fetch_fixtures();
    put_model(LINEAR);
    ASSERT_CONTAINS(SUCCEEDS(ON_ROWS "--model m.onnx --epochs 1").errors, "standardised");
    assert_refused(shell(ON_ROWS "--model m.onnx --save new.onnx"), 1, "--no-normalize");
    assert_refused(shell(ON_ROWS "--model m.onnx --regression"), 1, "--regression fits one");
    assert_refused(shell(ON_ROWS "--model m.onnx --plot m.onnx"), 1, "would replace");
    assert_refused(shell(ON_ROWS "--model m.onnx --hidden 4"), 2, "--hidden");
    assert_refused(shell(ON_ROWS "--save new.onnx"), 2, "only with --model");
    assert_refused(shell(ON_ROWS "--init m.onnx"), 2, "--model takes");
    put_model("input x float batch,7; weight w float 2,7; y = Gemm x w transB=1; output y");
    assert_refused(shell(ON_ROWS "--model m.onnx"), 1, "2 values for a row, but there are 3");
    put_model("input x float batch,7; y = Tan x; output y");
    assert_refused(shell(ON_ROWS "--model m.onnx"), 1, "Tan \"y\"");
    put_model(LINEAR "; input mask int64 batch,7");
    assert_refused(shell(ON_ROWS "--model m.onnx"), 1, "2 inputs");
    put_images();
    put_array("x.npy", "5, 8, 8, 3", case_values("input0"));
    assert_refused(shell(TRAIN ON_IMAGES "--model m.onnx"), 1,
                   "[rows, 8, 8, 3], but m.onnx takes [rows, 3, 8, 8]");
}

TEST(the_server_answers_until_it_is_stopped) {
    put_model(TOKENS);
    SUCCEEDS(
        "(timeout 60 dpar-serve --model m.onnx --devices cpu,cpu --longest 8 --socket s >report "
        "& echo $! >pid; wait $!; echo $? >status) >/dev/null 2>&1 &"
        "until grep -qs serving report || [ -s status ]; do sleep 0.05; done");
    dp_client *client = NULL;
    dp_tensor *y = NULL;
    dp_tensor *ids = tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 3), FLOATS(0, 4, 2));
    dp_status status = dp_client_create(scratch_path("s"), NULL, &client);
    status = status != DP_OK ? status : dp_client_forward(client, &ids, NULL, &y, NULL);
    dp_client_destroy(client);
    /* Two signals at once, to the group that timeout leads. */
    const outcome end = SUCCEEDS("for s in STOP HUP TERM CONT; do kill -$s -$(cat pid); done;"
                                 "until [ -s status ]; do sleep 0.05; done;"
                                 "cat report; test ! -e s && test $(cat status) = 0");
    ASSERT_OK(status);
    ASSERT_CLOSE(values_of(OWN(y)), FLOATS(0.7, 0.8, 0.9), ROUNDING);
    ASSERT_CONTAINS(end.output, "ids: integers [rows, length]");
    assert_refused(shell("dpar-serve --model report"), 1, "no ONNX file");
    assert_refused(shell("dpar-serve --model m.onnx --steps 9"), 2, "do not go with --model");
}
