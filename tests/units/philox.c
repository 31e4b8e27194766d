/* The generator against Random123's known answers for Philox4x32-10. */
#include "runtime/backend/kernels/random.h"
#include "tests/support/support.h"

/* The counter's four words are the position and then the sequence, low halves first. */
static const struct {
    uint64_t key;
    uint64_t sequence;
    uint64_t position;
    uint32_t words[4];
} answers[] = {
    {0, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
    {UINT64_MAX, UINT64_MAX, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
    {0x299f31d0a4093822,
     0x0370734413198a2e,
     0x85a308d3243f6a88,
     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
};

TEST_EACH(known_answers, COUNT_OF(answers)) {
    dp_random_words drawn =
        dp_philox(answers[iteration].key, answers[iteration].sequence, answers[iteration].position);
    for (int i = 0; i < COUNT_OF(drawn.word); i++) {
        ASSERT_EQUAL(drawn.word[i], answers[iteration].words[i]);
    }
}

TEST(uniform_values_reach_zero_but_not_one) {
    ASSERT(dp_uniform(0) == 0);
    ASSERT(dp_uniform(0x80000000U) == 0.5F);
    ASSERT(dp_uniform(UINT32_MAX) < 1);
}
