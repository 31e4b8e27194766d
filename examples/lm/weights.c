/* The weights pass through a second module, which has only the file's tensors, so the library
 * checks their names and shapes. */
#include "examples/lm/weights.h"

#include "examples/common/program.h"
#include "examples/lm/folder.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *const gpt2_transposes[] = {"*.c_attn.weight", "*.c_proj.weight",
                                              "*.c_fc.weight"};

typedef enum direction { DECLARE, TO_FILE, FROM_FILE } direction;

/* Some rows of a parameter, which are a tensor in the file. */
typedef struct piece {
    char name[192];
    dp_shape shape;
} piece;

static int pieces_of(const transformer *model, const dp_entry_info *info, piece pieces[3]) {
    static const char *const llama[] = {"q_proj", "k_proj", "v_proj"};
    static const char *const bert[] = {"query", "key", "value"};
    static const char *const halves[] = {"gate_proj", "up_proj"};
    const char *qkv = strstr(info->name, PACKED_QKV);
    const char *packed = qkv ? qkv : strstr(info->name, PACKED_GATE_UP);
    if (!packed) {
        pieces[0].shape = info->shape;
        snprintf(pieces[0].name, sizeof pieces[0].name, "%s", info->name);
        return 1;
    }
    const char *const *names = !qkv ? halves : model->kind == TRANSFORMER_BERT ? bert : llama;
    int count = qkv ? 3 : 2;
    for (int i = 0; i < count; i++) {
        int64_t heads = i == 0 ? model->heads : model->key_heads;
        pieces[i].shape = info->shape;
        pieces[i].shape.dims[0] = qkv ? heads * model->head_size : model->hidden;
        snprintf(pieces[i].name, sizeof pieces[i].name, "%.*s%s%s", (int)(packed - info->name),
                 info->name, names[i], packed + strcspn(packed, "."));
    }
    return count;
}

static bool copy_pieces(dp_module *module, const dp_entry_info *info, dp_module *file,
                        const piece *pieces, int piece_count, direction way) {
    int64_t count = dp_shape_elements(info->shape);
    float *values = allocate(count, sizeof *values);
    bool copied = values && (way != TO_FILE ||
                             succeeded(dp_get_parameter(module, info->name, values, count)));
    for (int64_t i = 0, first = 0; copied && i < piece_count; i++) {
        int64_t own = dp_shape_elements(pieces[i].shape);
        copied =
            succeeded(way == TO_FILE ? dp_set_parameter(file, pieces[i].name, values + first, own)
                                     : dp_get_parameter(file, pieces[i].name, values + first, own));
        first += own;
    }
    copied = copied &&
             (way == TO_FILE || succeeded(dp_set_parameter(module, info->name, values, count)));
    free(values);
    return copied;
}

static bool each_parameter(dp_module *module, const transformer *model, dp_module *file,
                           direction way) {
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        dp_entry_info info = DP_SIZED(dp_entry_info);
        if (!succeeded(dp_get_parameter_info(module, i, &info))) {
            return false;
        }
        piece pieces[3];
        int count = pieces_of(model, &info, pieces);
        for (int k = 0; way == DECLARE && k < count; k++) {
            dp_parameter(file, pieces[k].name, pieces[k].shape, NULL);
        }
        if (way != DECLARE && !copy_pieces(module, &info, file, pieces, count, way)) {
            return false;
        }
    }
    return succeeded(dp_module_status(file));
}

static bool create_file_module(dp_module *module, const transformer *model, dp_module **file) {
    return succeeded(dp_module_create(NULL, file)) && each_parameter(module, model, *file, DECLARE);
}

static int64_t transpose_count(const transformer *model) {
    return model->kind == TRANSFORMER_GPT2 ? (int64_t)COUNT_OF(gpt2_transposes) : 0;
}

static bool holds(const dp_checkpoint *checkpoint, const char *name) {
    return dp_checkpoint_shape(checkpoint, name).rank >= 0;
}

/* Old files hold constants that transformers now computes, and some have a tied head twice. BERT's
 * may have heads of any kind. */
static bool is_spare(const transformer *model, const char *name) {
    static const char *const constants[] = {"*.attn.bias", "*.attn.masked_bias", "*.inv_freq",
                                            "*embeddings.position_ids"};
    bool spare = model->tied && strcmp(name, "lm_head.weight") == 0;
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        spare |= fnmatch(constants[i], name, 0) == 0;
    }
    return spare || (model->kind == TRANSFORMER_BERT && !strstr(name, "embeddings.") &&
                     !strstr(name, "encoder."));
}

/* A file may come from the model without its head, or keep a tied weight under the head's name. */
static int64_t find_rename(const transformer *model, const dp_checkpoint *checkpoint,
                           dp_rename *rename) {
    static const struct {
        const char *embedding;
        const char *other_name;
        dp_rename rename;
    } kinds[] = {
        [TRANSFORMER_GPT2] = {"transformer.wte.weight", "wte.weight", {"transformer.*", "*"}},
        [TRANSFORMER_LLAMA] = {"model.embed_tokens.weight",
                               "embed_tokens.weight",
                               {"model.*", "*"}},
        [TRANSFORMER_BERT] = {"embeddings.word_embeddings.weight",
                              "bert.embeddings.word_embeddings.weight",
                              {"*", "bert.*"}}};
    const char *embedding = kinds[model->kind].embedding;
    if (holds(checkpoint, kinds[model->kind].other_name)) {
        *rename = kinds[model->kind].rename;
        return 1;
    }
    *rename = (dp_rename){embedding, "lm_head.weight"};
    return model->tied && !holds(checkpoint, embedding) && holds(checkpoint, rename->tensor);
}

static bool load_file_module(dp_module *file, const transformer *model,
                             const dp_checkpoint *checkpoint) {
    int32_t count = dp_checkpoint_tensor_count(checkpoint);
    const char **skips = (const char **)allocate(count, sizeof *skips);
    dp_rename rename;
    dp_load_options options =
        DP_INIT(dp_load_options, .skips = skips, .renames = &rename,
                .rename_count = find_rename(model, checkpoint, &rename),
                .transposes = gpt2_transposes, .transpose_count = transpose_count(model));
    for (int32_t i = 0; skips && i < count; i++) {
        const char *name = dp_checkpoint_tensor_name(checkpoint, i);
        if (is_spare(model, name) && !(options.rename_count && strcmp(name, rename.tensor) == 0)) {
            skips[options.skip_count++] = name;
        }
    }
    bool loaded = skips && succeeded(dp_checkpoint_load(file, checkpoint, &options));
    free((void *)skips);
    return loaded;
}

bool load_pretrained(dp_module *module, const transformer *model, const char *folder) {
    dp_checkpoint *checkpoint = NULL;
    dp_module *file = NULL;
    bool loaded = succeeded(dp_checkpoint_open(folder, &checkpoint)) &&
                  create_file_module(module, model, &file) &&
                  load_file_module(file, model, checkpoint) &&
                  each_parameter(module, model, file, FROM_FILE);
    dp_module_destroy(file);
    dp_checkpoint_destroy(checkpoint);
    return loaded;
}

bool save_pretrained(dp_module *module, const transformer *model, const char *folder) {
    dp_module *file = NULL;
    bool saved =
        create_file_module(module, model, &file) && each_parameter(module, model, file, TO_FILE) &&
        succeeded(dp_checkpoint_save(file, path_in(folder, WEIGHTS_FILE).text,
                                     DP_SAVE_OPTIONS(.transposes = gpt2_transposes,
                                                     .transpose_count = transpose_count(model))));
    dp_module_destroy(file);
    return saved;
}
