/* Macros that the other headers share. */
#ifndef DPAR_COMMON_H
#define DPAR_COMMON_H

#include <stddef.h>
#include <stdint.h>

#define DP_VERSION_MAJOR 0
#define DP_VERSION_MINOR 1
#define DP_VERSION_PATCH 0

#define DP_API __attribute__((visibility("default")))
#define DP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Structs that may grow start with their size. A field left at zero takes its default, and a NULL
 * options pointer means all defaults.
 *
 * DP_INIT(type, .field = value, ...) initialises a variable of such a type.
 * DP_OPTIONS(type, .field = value, ...) points to a temporary one, for use as an argument. */
#ifdef __cplusplus
#define DP_BEGIN_DECLARATIONS extern "C" {
#define DP_END_DECLARATIONS }
template <typename T> inline const T *dp_address_of(const T &temporary) {
    return &temporary;
}
#define DP_OPTIONS(type, ...) dp_address_of(type DP_INIT(type, __VA_ARGS__))
#else
#define DP_BEGIN_DECLARATIONS
#define DP_END_DECLARATIONS
#define DP_OPTIONS(type, ...) (&(const type)DP_INIT(type, __VA_ARGS__))
#endif
#define DP_INIT(type, ...)                                                                         \
    { .size = sizeof(type), __VA_ARGS__ }

/* Asks for zero in a `double` option whose default is not zero. It vanishes in fp32. */
#define DP_ZERO 1e-300

#endif
