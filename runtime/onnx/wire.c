/* protobuf-c recurses as deep as the file nests, allocates some hundred bytes for a message of two,
 * and takes quadratic time to merge a message that is given many times. So the structure is walked
 * first, which also tells where a file is damaged. */
#include "runtime/onnx/wire.h"

#include "runtime/io/file.h"

#include <errno.h>
#include <string.h>

enum { MAX_DEPTH = 32, MAX_MESSAGES = 1 << 21, MAX_FIELDS = 1 << 24, LONGEST_VARINT = 10 };

typedef struct frame {
    const ProtobufCMessageDescriptor *type;
    size_t end;
    uint64_t seen; /* a bit for each of the type's fields */
} frame;

typedef struct walk {
    const uint8_t *bytes;
    size_t at;
    int32_t depth;
    int32_t messages;
    frame frames[MAX_DEPTH];
} walk;

static dp_status overrun(const walk *state) {
    return DP_FAIL(DP_ERROR_FORMAT, "it is %s at byte %zu",
                   state->depth == 0 ? "truncated, or no ONNX file: it ends within the field"
                                     : "damaged",
                   state->at);
}

static dp_status read_varint(walk *state, uint64_t *value) {
    *value = 0;
    for (int i = 0; i < LONGEST_VARINT && state->at < state->frames[state->depth].end; i++) {
        uint8_t byte = state->bytes[state->at++];
        *value |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            return DP_OK;
        }
    }
    return overrun(state);
}

static dp_status read_length(walk *state, uint64_t key, uint64_t *length) {
    uint64_t ignored = 0;
    switch (key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        *length = 0;
        return read_varint(state, &ignored);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        *length = 8;
        return DP_OK;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        *length = 4;
        return DP_OK;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return read_varint(state, length);
    default:
        return DP_FAIL(DP_ERROR_FORMAT, "it is damaged at byte %zu, or is no ONNX file",
                       state->at - 1);
    }
}

static dp_status enter(walk *state, const ProtobufCFieldDescriptor *field, size_t length) {
    frame *outer = &state->frames[state->depth];
    uint64_t bit = UINT64_C(1) << (field - outer->type->fields) % 64;
    DP_REQUIRE_FORMAT(field->label == PROTOBUF_C_LABEL_REPEATED || (outer->seen & bit) == 0,
                      "it is damaged at byte %zu: a message has a second `%s`", state->at,
                      field->name);
    DP_REQUIRE_FORMAT(state->depth + 1 < MAX_DEPTH, "its messages nest deeper than the limit of %d",
                      MAX_DEPTH);
    DP_REQUIRE_FORMAT(++state->messages <= MAX_MESSAGES,
                      "it has more protobuf messages than the limit of %d", MAX_MESSAGES);
    outer->seen |= bit;
    state->frames[++state->depth] = (frame){field->descriptor, state->at + length, 0};
    return DP_OK;
}

static dp_status pass_field(walk *state) {
    const frame *outer = &state->frames[state->depth];
    uint64_t key = 0;
    uint64_t length = 0;
    DP_TRY(read_varint(state, &key));
    DP_TRY(read_length(state, key, &length));
    if (length > outer->end - state->at || key > UINT32_MAX || key < 8) {
        return overrun(state);
    }
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(outer->type, (unsigned)(key >> 3));
    if (field != NULL && field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return enter(state, field, length);
    }
    state->at += length;
    return DP_OK;
}

static dp_status check_structure(const uint8_t *bytes, size_t count) {
    walk state = {.bytes = bytes, .frames = {{&onnx__model_proto__descriptor, count, 0}}};
    for (int32_t fields = 0; state.at < count; fields++) {
        DP_REQUIRE_FORMAT(fields < MAX_FIELDS, "it has more protobuf fields than the limit of %d",
                          MAX_FIELDS);
        while (state.at == state.frames[state.depth].end) {
            state.depth--;
        }
        DP_TRY(pass_field(&state));
    }
    return DP_OK;
}

/* Files that are often taken for a model. */
static dp_status refuse_impostor(const uint8_t *bytes, size_t count) {
    static const char *const forms[][2] = {
        {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the model"},
        {"PK\3\4", "a zip archive, as torch.save writes; torch.onnx.export makes an ONNX file"},
        {"\x1f\x8b", "compressed with gzip"},
        {"<", "a web page, or other markup"}};
    DP_REQUIRE_FORMAT(count > 0, "it is empty");
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        size_t length = strlen(forms[i][0]);
        DP_REQUIRE_FORMAT(count < length || memcmp(bytes, forms[i][0], length) != 0, "it is %s",
                          forms[i][1]);
    }
    DP_REQUIRE_FORMAT(count < 10 || memcmp(bytes + 4, "\0\0\0\0{\"", 6) != 0,
                      "it is a safetensors file, which holds weights but no graph");
    return DP_OK;
}

dp_status dp_parse_model(const uint8_t *bytes, size_t count, Onnx__ModelProto **model) {
    DP_TRY(refuse_impostor(bytes, count));
    DP_TRY(check_structure(bytes, count));
    errno = 0;
    *model = onnx__model_proto__unpack(NULL, count, bytes);
    if (*model == NULL && errno == ENOMEM) {
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the model");
    }
    DP_REQUIRE_FORMAT(*model != NULL, "it is damaged, or is no ONNX file");
    return DP_OK;
}
