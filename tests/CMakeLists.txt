pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Files of shell tests run side by side if each can have its own mounts, and otherwise take turns.
set(apart ${CMAKE_CURRENT_SOURCE_DIR}/mount/apart)
execute_process(COMMAND ${apart} true RESULT_VARIABLE apart_failed ERROR_QUIET)
if(apart_failed)
  set(apart "")
  set(take_turns RESOURCE_LOCK mounts)
endif()
file(GLOB shell_tests CONFIGURE_DEPENDS mount/*.bats)
foreach(source ${shell_tests})
  get_filename_component(name ${source} NAME)
  add_test(NAME ${name} COMMAND ${apart} bats --tap --timing --print-output-on-failure ${source})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SESFS_BUILD=${PROJECT_BINARY_DIR} ${take_turns})
endforeach()
# What an agent's reply shows depends on how long it has been left alone, so these get the machine to themselves.
set_tests_properties(live_agent.bats PROPERTIES RUN_SERIAL ON)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support_sources})
target_link_libraries(test-support PUBLIC sesfs-core PkgConfig::CMOCKA PkgConfig::ARCHIVE)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(test-${name} ${source})
  target_link_libraries(test-${name} PRIVATE test-support)
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
endforeach()

# The manual's example of an agent is compiled from the page itself, so that it cannot go stale.
set(page ${PROJECT_SOURCE_DIR}/docs/architecture.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX REPLACE ".*```c\n([^`]*)```.*" "\\1" example "${text}")
file(CONFIGURE OUTPUT acme.c CONTENT "@example@" @ONLY)
target_sources(test-descriptor PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/acme.c)

# Small programs that the shell tests run.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE sesfs-core)
endforeach()

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(sync.bats editors.bats faults PROPERTIES COST 1000)

add_subdirectory(fuzz)
