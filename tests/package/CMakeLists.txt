# The scripts here build dpar anew, so `.ci/run package` runs them and ctest does not. This only
# keeps the programs that they use compiling, and in the linter's sight.

add_library(dpar_package_user OBJECT user/model.c user/ranks.c)
dpar_configure_target(dpar_package_user)
target_link_libraries(dpar_package_user PRIVATE dpar::dpar)
