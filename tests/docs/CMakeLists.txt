# The README and the manual agree with the code.

add_test(NAME doc_samples.cpu
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile-samples" "${CMAKE_C_COMPILER}")
add_test(NAME doc_references.cpu COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-references")
add_test(NAME doc_chart.cpu COMMAND python3 "${PROJECT_SOURCE_DIR}/tests/bench/chart.py" --check)
set_tests_properties(doc_samples.cpu doc_references.cpu doc_chart.cpu PROPERTIES LABELS cpu)
