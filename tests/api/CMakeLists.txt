# What keeps programs working from one release to the next.

dpar_add_suite(struct_sizes SOURCES struct_sizes.c)

# The list of structs that start with their size comes from the headers, so that a new one does not
# compile until struct_uses.c has a call for it.
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/dpar/*.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(entries "")
foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "struct dp_[a-z0-9_]+ {\n +uint64_t size" found "${text}")
    list(TRANSFORM found REPLACE "struct (dp_[a-z0-9_]+) .*" " X(\\1)")
    string(APPEND entries ${found})
endforeach()
file(CONFIGURE OUTPUT sized_structs.h CONTENT "#define FOR_EACH_SIZED_STRUCT(X)${entries}\n")

dpar_add_suite(every_struct SOURCES every_struct.c struct_uses.c PLACEMENTS cpu
    LIBRARIES dpar_serving_support)
target_include_directories(test_every_struct SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_test(NAME headers.cpu COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile-headers"
    "${CMAKE_C_COMPILER}" "${PROJECT_SOURCE_DIR}/include")
set_tests_properties(headers.cpu PROPERTIES LABELS cpu)
