/* Where parameters lie in an arena that holds only some of a stage's: the gradients, a moment or
 * the averages. They keep the order that they have among the weights. */
#ifndef DP_MODULE_ARENA_MAP_H
#define DP_MODULE_ARENA_MAP_H

#include <stddef.h>
#include <stdint.h>

#define DP_ABSENT (-1)

/* All zeros is the map of an empty arena. */
typedef struct dp_arena_map {
    int64_t *offsets; /* for each parameter: in elements, or DP_ABSENT */
    int64_t elements;
} dp_arena_map;

static inline int64_t dp_mapped_offset(const dp_arena_map *map, int32_t parameter) {
    return map->offsets != NULL ? map->offsets[parameter] : DP_ABSENT;
}

#endif
