/* Each process may have its own lengths, unless an operation sums over all of them. */
#include "tests/cluster/member.h"

enum { LONGEST = 6, CLASSES = 3 };

static dp_module *tagger(bool normalises) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, dp_variable_length(net, LONGEST)));
    x = dp_transpose(net, normalises ? dp_batch_norm(net, "bn", x, NULL) : x, 1, 2);
    dp_output(net, "logits", dp_linear(net, "head", x, CLASSES));
    return net;
}

/* Row r has r + `shortest` places; any others up to `length` have labels that are ignored. */
static batch rows_from(int first, int count, int shortest, int64_t length) {
    floats x = filled(2 * length * count, 0);
    floats labels = filled(length * count, -100);
    for (int64_t row = 0; row < count; row++) {
        for (int64_t i = 0; i < first + row + shortest; i++) {
            x.at[2 * row * length + i] = (float)(first + row - i);
            x.at[(2 * row + 1) * length + i] = (float)i / 4;
            labels.at[row * length + i] = (float)((first + row + i) % CLASSES);
        }
    }
    return (batch){tensor_of(DP_SHAPE(count, 2, length), x),
                   tensor_on(dp_cpu(), DP_I64, DP_SHAPE(count, length), labels)};
}

TEST_EACH(each_process_pads_to_its_own_length, 2) {
    bool normalises = iteration == 1;
    rig run = join(tagger(normalises), (dp_parallel_options){0});
    rig single = start_alone(tagger(normalises));
    equip(&run, 1);
    equip(&single, 1);
    for (int shortest = 1; shortest < 4; shortest++) {
        batch own = rows_from(own_rank(), 1, shortest, own_rank() + shortest);
        if (normalises) {
            ASSERT_REFUSED(dp_train_step(run.trainer, &own.x, &own.labels), "lengths", "BatchNorm");
            own = rows_from(own_rank(), 1, shortest, LONGEST);
        }
        train_on(run, own);
        train_on(single, rows_from(0, process_count(), shortest, LONGEST));
    }
    assert_matches(run, single);
}
