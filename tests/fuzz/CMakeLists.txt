add_library(fuzz-targets STATIC readers.c sandbox.c targets.c)
target_link_libraries(fuzz-targets PUBLIC sesfs-core)
target_compile_definitions(fuzz-targets PUBLIC SESFS_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")

add_executable(fuzz-quick quick.c)
target_link_libraries(fuzz-quick PRIVATE fuzz-targets)
add_test(NAME fuzz-quick COMMAND fuzz-quick)

# tests/long/fuzz configures a build like this.
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer libfuzzer.c)
  target_link_libraries(fuzzer PRIVATE fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
