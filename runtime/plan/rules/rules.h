/* The table of fusion rules. */
#ifndef DP_PLAN_RULES_RULES_H
#define DP_PLAN_RULES_RULES_H

#include "runtime/plan/rules/fuser.h"

typedef struct dp_rule {
    const char *name;
    dp_task_kind kind; /* of the tasks that it starts from */
    void (*apply)(dp_fuser *fuser, int32_t position);
} dp_rule;

extern const dp_rule dp_rules[];
extern const int32_t dp_rule_count;

#endif
