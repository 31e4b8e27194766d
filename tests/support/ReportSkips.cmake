# Run by ctest after the tests. ctest lists skipped tests without their output, so this prints each
# distinct reason from its log, which has a temporary name until ctest exits.

file(GLOB logs "${BINARY_DIR}/Testing/Temporary/LastTest*.log.tmp*")
set(reasons "")
foreach(log IN LISTS logs)
    file(STRINGS "${log}" lines REGEX "^Skipped: ")
    list(APPEND reasons ${lines})
endforeach()
list(REMOVE_DUPLICATES reasons)
foreach(reason IN LISTS reasons)
    execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${reason}")
endforeach()
