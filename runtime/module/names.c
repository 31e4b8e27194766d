#include "runtime/module/names.h"

#include "runtime/base/hash.h"
#include "runtime/base/memory.h"

/* The slot that holds the name, or the empty one where it belongs. The table is at most half full,
 * and its size is a power of two. */
static int32_t *slot_of(const dp_module *module, const char *name) {
    size_t mask = module->name_slot_count - 1;
    uint64_t hash = dp_hash_text(DP_HASH_START, name);
    /* The low bits of FNV-1a depend only on the low bits of each byte. */
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        int32_t *slot = &module->name_slots[i & mask];
        if (*slot == 0 || strcmp(module->parameters[*slot - 1].name, name) == 0) {
            return slot;
        }
    }
}

int32_t dp_parameter_index(const dp_module *module, const char *name) {
    return module->name_slots != NULL ? *slot_of(module, name) - 1 : -1;
}

void dp_add_name(dp_module *module, int32_t parameter) {
    *slot_of(module, module->parameters[parameter].name) = parameter + 1;
}

dp_status dp_reserve_name(dp_module *module) {
    enum { FIRST_SLOTS = 64 };
    if (2 * (size_t)module->parameter_count < module->name_slot_count) {
        return DP_OK;
    }
    size_t count = module->name_slots != NULL ? 2 * module->name_slot_count : FIRST_SLOTS;
    int32_t *slots = NULL;
    DP_NEW(slots, count);
    free(module->name_slots);
    module->name_slots = slots;
    module->name_slot_count = count;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_add_name(module, i);
    }
    return DP_OK;
}
