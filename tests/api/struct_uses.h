/* For each struct that starts with its size, a call that takes it. */
#ifndef DPAR_TESTS_API_STRUCT_USES_H
#define DPAR_TESTS_API_STRUCT_USES_H

#include "tests/support/support.h"

#include <sized_structs.h>

typedef struct struct_use {
    const char *name;
    size_t size;
    dp_status (*call)(void *argument);
    void (*set_sample)(void *options); /* NULL for a struct that the library fills */
} struct_use;

#define DECLARE_USE(type) extern const struct_use use_of_##type;
FOR_EACH_SIZED_STRUCT(DECLARE_USE)

#endif
