# Each subfolder with a CMakeLists.txt is built. `common` comes first: it defines dpar_add_program.

add_subdirectory(common)
dpar_add_program(quickstart quickstart.c)

file(GLOB example_lists CONFIGURE_DEPENDS "*/CMakeLists.txt")
list(FILTER example_lists EXCLUDE REGEX "/common/CMakeLists.txt$")
foreach(example_list IN LISTS example_lists)
    get_filename_component(example_folder "${example_list}" DIRECTORY)
    add_subdirectory("${example_folder}")
endforeach()
