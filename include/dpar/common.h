/* Macros that the other headers share. */
#ifndef DPAR_COMMON_H
#define DPAR_COMMON_H

#include <stddef.h>
#include <stdint.h>

#define DP_VERSION_MAJOR 0
#define DP_VERSION_MINOR 2
#define DP_VERSION_PATCH 0

#define DP_API __attribute__((visibility("default")))
#define DP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Structs that may grow start with their size. A field left at zero takes its default, and a NULL
 * options pointer means all defaults.
 *
 * DP_SIZED(type) initialises a variable with its size and zeros: one for a call to fill, or options
 * whose fields are then assigned.
 * DP_INIT(type, .field = value, ...) initialises one with some fields set.
 * DP_OPTIONS(type, .field = value, ...) points to a temporary one, for use as an argument. It lasts
 * to the end of the block in C, but only to the end of the statement in C++.
 *
 * In C++ the last two need C++20 and the fields in their order. DP_SIZED has no such limits. */
#ifdef __cplusplus
#define DP_BEGIN_DECLARATIONS extern "C" {
#define DP_END_DECLARATIONS }
/* An enum that the library returns must be able to hold the values of later releases. */
#define DP_DETAIL_OPEN_ENUM : unsigned int
#ifdef __clang__
#define DP_DETAIL_BORROWED [[clang::lifetimebound]]
#else
#define DP_DETAIL_BORROWED
#endif
extern "C++" {
template <typename T> inline T dp_detail_sized() noexcept {
    T value = T();
    value.size = sizeof value;
    return value;
}
template <typename T> inline const T *dp_detail_address_of(const T &temporary DP_DETAIL_BORROWED) {
    return &temporary;
}
}
#define DP_SIZED(type) dp_detail_sized<type>()
#define DP_OPTIONS(type, ...) dp_detail_address_of(type DP_INIT(type, __VA_ARGS__))
#else
#define DP_BEGIN_DECLARATIONS
#define DP_END_DECLARATIONS
#define DP_DETAIL_OPEN_ENUM
#define DP_SIZED(type)                                                                             \
    { .size = sizeof(type) }
#define DP_OPTIONS(type, ...) (&(const type)DP_INIT(type, __VA_ARGS__))
#endif

/* Asks for zero in a `double` option whose default is not zero. It vanishes in fp32. */
#define DP_ZERO 1e-300

/* Leaving fields out is the point of this macro, but in C++ -Wextra warns of each. g++ does not if
 * the macro is a system header's, as whatever follows the pragma is. */
#if defined(__cplusplus) && defined(__clang__)
#define DP_INIT(type, ...)                                                                         \
    _Pragma("clang diagnostic push")                                                               \
        _Pragma("clang diagnostic ignored \"-Wmissing-field-initializers\""){                      \
            .size = sizeof(type), __VA_ARGS__} _Pragma("clang diagnostic pop")
#else
#ifdef __cplusplus
#pragma GCC system_header
#endif
#define DP_INIT(type, ...)                                                                         \
    { .size = sizeof(type), __VA_ARGS__ }
#endif

#endif
