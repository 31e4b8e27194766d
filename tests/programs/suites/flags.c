/* Placements: cpu */
#include "tests/programs/command.h"

static const struct {
    const char *command;
    const char *message;
} mistakes[] = {
    {"dpar-train --bogus", "unknown option '--bogus'"},
    {"dpar-train --epoch 3", "unknown option '--epoch'"},
    {"dpar-train stray", "unexpected argument 'stray'"},
    {"dpar-train --batch", "--batch needs a value"},
    {"dpar-train --data --json", "--data needs a value"},
    {"dpar-train --batch 0", "--batch must be at least 1"},
    {"dpar-train --batch=-4", "--batch must be at least 1"},
    {"dpar-train --batch 1.5", "--batch takes a whole number"},
    {"dpar-train --batch 1,2", "--batch takes a whole number"},
    {"dpar-train --batch=", "--batch takes a whole number"},
    {"dpar-train --epochs 99999999999999999999", "--epochs is out of range"},
    {"dpar-train --accumulate 4294967297", "--accumulate must be at most"},
    {"dpar-train --lr fast", "--lr takes a number"},
    {"dpar-train --lr nan", "--lr takes a number"},
    {"dpar-train --lr 0,01", "--lr takes a number"},
    {"dpar-train --lr -1", "--lr must be at least 0"},
    {"dpar-train --dropout 1", "--dropout must be below 1"},
    {"dpar-train --hidden 8,", "--hidden takes whole numbers"},
    {"dpar-train --hidden 8,,8", "--hidden takes whole numbers"},
    {"dpar-train --hidden 8,0", "--hidden must be at least 1"},
    {"dpar-train --hidden $(seq -s, 65)", "--hidden takes at most 64"},
    {"dpar-train --optimizer adam", "adamw|sgd"},
    {"dpar-train --precision fp16", "fp32|tf32|bf16"},
    {"dpar-train --momentum 0.9", "--momentum needs --optimizer sgd"},
    {"dpar-train --test a --holdout 0.1", "--test or --holdout"},
    {"dpar-train --init a --resume b", "--init or --resume"},
    {"dpar-train --predict a", "--predict MODEL --data ROWS"},
    {"dpar-train --keep-best", "--keep-best needs --save"},
    {"dpar-train --id name", "need --predict"},
    {"dpar-train --probabilities", "need --predict"},
    {"dpar-train $(seq -f --ignore=%g 65)", "--ignore may be given at most 64 times"},
    {"dpar-train --json=yes", "--json takes no value"},
    {"dpar-train --recover --shard-optimizer", "--recover cannot go with --shard-optimizer"},
    {"dpar-lm --recover --shard-optimizer", "--recover cannot go with --shard-optimizer"},
    {"dpar-lm --batch 1048576 --accumulate 1048576", "--batch times --accumulate must be"},
    {"dpar-devices --timeout 0", "--timeout must be at least 1"},
    {"dpar-bench --cases small,tiny", "unknown case 'tiny'"},
    {"dpar-bench --scaling --cases small-x2", "cannot be scaled"},
    {"dpar-bench --rounds 1001", "--rounds must be at most 1000"},
};

TEST_EACH(a_mistake_is_named, COUNT_OF(mistakes)) {
    assert_refused(shell("%s", mistakes[iteration].command), 2, mistakes[iteration].message);
}

TEST(help_shows_the_defaults_whatever_came_before) {
    outcome result = SUCCEEDS("dpar-train --batch 7 --bogus --help");
    ASSERT_CONTAINS(result.output, "over all devices (256)");
    ASSERT_CONTAINS(result.output, "(512,256)");
    ASSERT_CONTAINS(result.output, "(adamw)");
}

TEST(output_that_cannot_be_written_is_a_failure) {
    assert_refused(shell("dpar-train --help >/dev/full"), 1, "cannot write");
}
