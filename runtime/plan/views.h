/* The strides of views. */
#ifndef DP_PLAN_VIEWS_H
#define DP_PLAN_VIEWS_H

#include "runtime/plan/edit.h"

/* Makes `view`, which has its shape already, the part of `source` that the map says. */
void dp_map_view(dp_plan *plan, int32_t view, int32_t source, const dp_view_map *map);

/* Makes `view` the elements of `source` in row-major order, unless no strides can say that. */
bool dp_reshape_view(dp_plan *plan, int32_t view, int32_t source);

/* A new view of `source`, repeated to the shape of `like`. */
int32_t dp_add_broadcast(dp_plan *plan, int32_t source, int32_t like);

#endif
