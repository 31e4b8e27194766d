/* dpar-lm and the transformers that it shares, on the tiny models of tiny_transformers.py.
 * pretrained_transformers.py checks real ones. */
#include "tests/programs/json_lines.h"

#include <string.h>

#define TINY "$SOURCE/tests/fixtures/transformers"
#define IN_ORDER "--tokens " TINY "/tokens.npy --length 10 --no-shuffle --json"

static const char *const kinds[] = {"gpt2", "llama", "bert", "vit"};

static float gap_of(const char *folder, const char *name, const char *more) {
    return json_column(SUCCEEDS("dpar-transformer-outputs --model %s --case " TINY "/%s.case %s",
                                folder, name, more),
                       "gap")
        .at[0];
}

static floats losses_of(const char *arguments) {
    return json_column(SUCCEEDS("dpar-lm --devices %s %s", devices(2), arguments), "loss");
}

/* A folder "m" with a tiny model's config, after a sed script. */
static void write_config(const char *kind, const char *script) {
    SUCCEEDS("rm -rf m && mkdir m && sed '%s' " TINY "/%s/config.json >m/config.json", script,
             kind);
}

TEST_EACH(outputs_are_the_reference, COUNT_OF(kinds)) {
    const char *kind = kinds[iteration];
    ASSERT(gap_of(text(TINY "/%s", kind), kind,
                  text("--devices %s --vit-heads %d", devices(2), iteration == 3 ? 2 : 0)) < 1e-5);
}

TEST_EACH(training_follows_transformers, by_placement(4, 4, 2)) {
    const char *kind = kinds[iteration % 2];
    outcome result = SUCCEEDS("dpar-lm --model " TINY "/%s " IN_ORDER
                              " --batch 4 --steps 5 --devices %s --save a/b",
                              kind, devices(iteration < 2 ? several() : 1));
    ASSERT_SAME_BITS(json_column(result, "step"), FLOATS(1, 2, 3, 4, 5));
    ASSERT(json_column(result, "tokens_per_second").at[4] > 0);
    ASSERT_CONTAINS(result.output, "\"validation_loss\"");
    ASSERT_CLOSE(json_column(result, "loss"),
                 json_column(SUCCEEDS("cat " TINY "/%s.losses", kind), "loss"), 1e-5);
    ASSERT(gap_of("a/b", text("%s_trained", kind), "") < 1e-4);
}

/* Each edit of the header keeps its length. */
TEST_IF(files_without_the_prefix_or_with_only_the_head_load, on_cpu()) {
    static const char *const edits[] = {
        "s/\"transformer\\./            \"/g",
        "s/\"transformer.wte.weight/        \"lm_head.weight/",
    };
    for (int i = 0; i < COUNT_OF(edits); i++) {
        write_config("gpt2", "");
        SUCCEEDS("LC_ALL=C sed '%s' " TINY "/gpt2/model.safetensors >m/model.safetensors && "
                 "! grep -q transformer.wte m/model.safetensors",
                 edits[i]);
        ASSERT(gap_of("m", "gpt2", "") < 1e-5);
    }
}

TEST_IF(llama_takes_other_activations, on_cpu()) {
    write_config("llama", "s/silu/relu/");
    SUCCEEDS("cp " TINY "/llama/model* m");
    ASSERT(gap_of("m", "llama_relu", "") < 1e-5);
}

TEST_EACH(bf16_stays_near, 2) {
    floats expected = json_column(SUCCEEDS("cat " TINY "/%s.losses", kinds[iteration]), "loss");
    ASSERT_CLOSE(
        losses_of(text("--model " TINY "/%s " IN_ORDER " --batch 4 --steps 5 --precision bf16",
                       kinds[iteration])),
        expected, 0.01);
}

TEST_IF(a_step_of_several_batches_is_one_of_all_their_rows, !on_multi_gpu()) {
    ASSERT_CLOSE(losses_of("--model " TINY "/gpt2 " IN_ORDER " --steps 5 --batch 2 --accumulate 2"),
                 json_column(SUCCEEDS("cat " TINY "/gpt2.losses"), "loss"), 1e-5);
}

TEST(a_resumed_run_has_the_bits_of_an_unbroken_one) {
    write_config("gpt2", "s/pdrop\": 0.0/pdrop\": 0.2/");
    const char *start = "--model m --tokens t.npy --length 10 --batch 5 --seed 3 --lr 0.01 "
                        "--warmup 4 --clip 0.5 --weight-decay 0.1 --json";
    SUCCEEDS("cp " TINY "/tokens.npy t.npy && echo '{}' >m/tokenizer.json");
    floats whole = losses_of(text("%s --steps 7 --save whole", start));
    floats first = losses_of(text("%s --steps 3 --save part --recompute", start));
    floats rest = json_column(
        SUCCEEDS("cd m && dpar-lm --resume ../part --steps 7 --save ../part --json --devices %s",
                 devices(2)),
        "loss");
    ASSERT_SAME_BITS(joined(first, rest), whole);
    SUCCEEDS("cmp whole/model.safetensors part/model.safetensors && test -f part/tokenizer.json");
    ASSERT_CONTAINS(SUCCEEDS("dpar-lm --resume part --devices cpu").errors, "7 steps already");
}

/* At a rate of 0, a row's loss tells which it is. */
TEST_IF(each_pass_has_every_row_once_in_its_own_order, on_cpu()) {
    const char *frozen = "--model " TINY "/gpt2 --tokens " TINY
                         "/tokens.npy --length 10 --lr 0 --batch 1 --holdout 0.1 --json";
    floats rows = losses_of(text("%s --steps 22 --no-shuffle", frozen));
    ASSERT(rows.at[21] == rows.at[0]);
    floats shuffled = losses_of(text("%s --steps 42", frozen));
    for (int i = 0; i < 2 * 21; i++) {
        int found = 0;
        for (int k = 0; k < 21; k++) {
            found += shuffled.at[i / 21 * 21 + k] == rows.at[i % 21];
        }
        ASSERT_EQUAL(found, 1);
    }
    ASSERT(!same_bits(part_of(shuffled, 0, 21), part_of(rows, 0, 21)));
    ASSERT(!same_bits(part_of(shuffled, 0, 21), part_of(shuffled, 21, 21)));
}

TEST_IF(with_no_model_and_no_data_it_learns_bytes_and_prints_a_sample, on_cpu()) {
    outcome result = SUCCEEDS("dpar-lm --steps 2 --length 2 --batch 2 --devices cpu");
    ASSERT_CONTAINS(result.output, "step 2/2  loss 5.");
    ASSERT_CONTAINS(result.output, "validation loss");
    ASSERT(strlen(strstr(result.output, "A sample")) > 300);
    SUCCEEDS("yes abc | head -c 999 >abc.txt");
    floats losses = losses_of("--text abc.txt --steps 12 --length 4 --batch 2 --lr 0.003 --json");
    ASSERT(losses.at[11] < 0.4 * losses.at[0]);
}

TEST_IF(an_interrupt_saves_the_run, on_cpu()) {
    outcome result =
        shell("dpar-lm --model " TINY "/gpt2 " IN_ORDER " --steps 99999999 --devices cpu --save s "
              ">log & until test -s log; do sleep 0.01; done; kill $!; wait $!");
    ASSERT_EQUAL(result.status, 128 + 15);
    ASSERT_CONTAINS(result.errors, "--resume s");
    SUCCEEDS("n=$(wc -l <log); dpar-lm --resume s --steps $((n + 1)) --json --devices cpu | "
             "grep -q \"step.: $((n + 1)),\"");
}

static const struct {
    const char *kind;
    const char *script;
    const char *message;
} bad_configs[] = {
    {"gpt2", "s/\"gpt2\"/\"t5\"/", "\"model_type\" is \"t5\""},
    {"bert", "", "\"model_type\" is \"bert\""},
    {"gpt2", "s/gelu_new/mish/", "\"activation_function\" is \"mish\""},
    {"gpt2", "s/cross_attention\": false/cross_attention\": true/", "\"add_cross_attention\""},
    {"gpt2", "s/n_head\": 2/n_head\": 3/", "\"n_head\" is 3"},
    {"gpt2", "s/n_layer\": 2/n_layer\": 1e9/", "\"n_layer\""},
    {"gpt2", "s/n_embd\": 16/n_embd\": 0/", "\"n_embd\" is 0"},
    {"gpt2", "s/attn_pdrop\": 0.0/attn_pdrop\": \"0.1\"/", "\"attn_pdrop\""},
    {"gpt2", "s/n_positions\": 12/n_positions\": 9/", "--length is 10"},
    {"gpt2", "s/vocab_size\": 37/vocab_size\": 30/", "vocabulary has 0 to 29"},
    {"gpt2", "$d", "not JSON"},
    {"llama", "s/llama3/yarn/", "\"rope_type\" is \"yarn\""},
    {"llama", "/\"factor\"/d", "\"factor\" is left out"},
    {"llama", "s/value_heads\": 2/value_heads\": 3/", "\"num_key_value_heads\""},
    {"llama", "s/head_dim\": 6/head_dim\": 5/", "\"head_dim\""},
    {"llama", "1s/{/{\"quantization_config\": {\"bits\": 4},/", "\"quantization_config\""},
};

TEST_EACH(an_unsupported_setting_is_named, on_cpu() ? COUNT_OF(bad_configs) : 0) {
    write_config(bad_configs[iteration].kind, bad_configs[iteration].script);
    assert_refused(shell("dpar-lm --model m " IN_ORDER " --devices cpu"), 1,
                   bad_configs[iteration].message);
}

static void assert_run_refused(const char *arguments, int status, const char *message) {
    assert_refused(shell("dpar-lm --devices cpu --json --steps 3 %s", arguments), status, message);
}

TEST_IF(bad_files_and_options_are_refused, on_cpu()) {
    write_config("gpt2", "1s/^/\\xEF\\xBB\\xBF/; s/$/\\r/; s/n_layer\": 2/n_layer\": 3/");
    SUCCEEDS("touch m/pytorch_model.bin && printf abc >short && head -c 200 " TINY
             "/tokens.npy >cut.npy");
    assert_run_refused("--model m " IN_ORDER, 1, "only safetensors");
    SUCCEEDS("cp " TINY "/gpt2/model.safetensors m");
    assert_run_refused("--model m " IN_ORDER, 1, "missing: \"transformer.h.2");
    SUCCEEDS("cp " TINY "/gpt2/config.json m");
    assert_run_refused("--model m " IN_ORDER " --save m/.", 1, "overwrite the pretrained");
    assert_run_refused("--model m " IN_ORDER " --save short/x", 1, "cannot save in short/x");
    assert_run_refused("--model org/name " IN_ORDER, 1, "not a folder");
    assert_run_refused("--model m --tokens cut.npy", 1, "cut short");
    assert_run_refused("--model m --tokens short", 1, "not a .npy");
    assert_run_refused("--model m --tokens $SOURCE/tests/fixtures/trainer/labels_text.npy", 1,
                       "must be integers");
    assert_run_refused("--text short", 1, "3 tokens are too few");
    assert_run_refused("--resume m", 1, "a folder that --save wrote");
    assert_run_refused("--tokens cut.npy", 2, "needs --model");
    assert_run_refused("--model m --tokens cut.npy --text short", 2, "not both");
}

TEST_IF(a_run_that_diverges_saves_nothing, on_cpu()) {
    outcome result = shell("dpar-lm --model " TINY "/gpt2 " IN_ORDER
                           " --steps 1 --lr 1e30 --devices cpu --save s");
    assert_refused(result, 1, "not finite");
    SUCCEEDS("rmdir s");
}
