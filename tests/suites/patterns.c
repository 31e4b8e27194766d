/* Which parameters a pattern selects. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <fnmatch.h>

static dp_module *module_of(const char *const *names, int count) {
    dp_module *net = empty_module(1);
    for (int i = 0; i < count; i++) {
        dp_parameter(net, names[i], DP_SCALAR, NULL);
    }
    return net;
}

/* A digit for each parameter: 1 if the pattern selects it. */
static const char *selection(dp_module *net, const char *pattern) {
    ASSERT_OK(dp_set_frozen(net, "", 0));
    const dp_status status = dp_set_frozen(net, pattern, 1);
    char *digits = allocate((size_t)dp_parameter_count(net) + 1);
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        digits[i] = parameter_info(net, i).frozen ? '1' : '0';
    }
    ASSERT_EQUAL(status, strchr(digits, '1') != NULL ? DP_OK : DP_ERROR_ARGUMENT);
    return digits;
}

TEST(a_star_may_stand_anywhere) {
    const char *names[] = {"h.0.attn.bias", "h.0.attn2.weight", "h.10.attn.q.weight",
                           "h.1.bias.scale", "head.bias"};
    const char *cases[][2] = {{"", "11111"},
                              {"*", "11111"},
                              {"h", "11110"},
                              {"h.1", "00010"},
                              {"*.bias", "10001"},
                              {"*ias", "10001"},
                              {"*.attn", "00000"},
                              {"h*", "11111"},
                              {"h.1*", "00110"},
                              {"h.*.attn", "10100"},
                              {"h.*.weight", "01100"},
                              {"*.attn.*", "10100"},
                              {"*attn*weight", "01100"},
                              {"h.**.bias", "10010"},
                              {"h.*.att", "00000"},
                              {"h.?.attn", "00000"},
                              {"h.[01].*", "00000"}};
    dp_module *net = module_of(names, COUNT_OF(names));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        set_context("\"%s\"", cases[i][0]);
        ASSERT_CONTAINS(selection(net, cases[i][0]), cases[i][1]);
    }
}

TEST(a_star_in_a_name_is_still_selected_as_it_is_written) {
    const char *names[] = {"a*b.weight", "axb.weight", "c.a*b", "c.axb"};
    dp_module *net = module_of(names, COUNT_OF(names));
    ASSERT_CONTAINS(selection(net, "a*b"), "1000");
    ASSERT_CONTAINS(selection(net, "*.a*b"), "0010");
    ASSERT_CONTAINS(selection(net, "a*.weight"), "1100");
}

static const char *random_word(rng *random, const char *letters) {
    char *word = allocate(8);
    for (int i = random_between(random, 0, 6); i >= 0; i--) {
        word[i] = letters[random_between(random, 0, (int)strlen(letters) - 1)];
    }
    return word;
}

TEST(random_patterns_agree_with_fnmatch) {
    rng random = {1};
    for (int i = 0; i < 5000; i++) {
        const char *name = random_word(&random, "aab.");
        const char *pattern = random_word(&random, "ab.**");
        const bool expected = fnmatch(pattern, name, 0) == 0 ||
                              (pattern[0] != '*' && fnmatch(text("%s.*", pattern), name, 0) == 0);
        set_context("\"%s\" on \"%s\"", pattern, name);
        ASSERT_CONTAINS(selection(module_of(&name, 1), pattern), expected ? "1" : "0");
    }
}

/* A matcher that backtracks would never finish. */
TEST(many_stars_are_no_harder_than_a_few) {
    char *name = memset(allocate(256), 'a', 255);
    const char *pattern = "";
    for (int i = 0; i < 100; i++) {
        pattern = text("%sa*", pattern);
    }
    dp_module *net = module_of((const char *[]){name}, 1);
    ASSERT_CONTAINS(selection(net, text("%sb", pattern)), "0");
    ASSERT_CONTAINS(selection(net, text("%sa", pattern)), "1");
}

TEST(the_optimizer_takes_the_same_patterns) {
    rig run = start(mlp(), 1);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, NULL);
    const floats weight = parameter_of(run.module, "fc2.weight");
    const floats bias = parameter_of(run.module, "fc2.bias");
    ASSERT_OK(dp_set_learning_rate_scale(run.optimizer, "fc*.weight", 0));
    train_on(run, mlp_batch(1, 4));
    ASSERT_SAME_BITS(parameter_of(run.module, "fc2.weight"), weight);
    ASSERT(!same_bits(parameter_of(run.module, "fc2.bias"), bias));
}
