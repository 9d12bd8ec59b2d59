pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support_sources})
target_link_libraries(test-support PUBLIC sesfs-core PkgConfig::CMOCKA)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(test-${name} ${source})
  target_link_libraries(test-${name} PRIVATE test-support)
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

# Small programs that the shell tests run.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE sesfs-core)
endforeach()

add_subdirectory(fuzz)
