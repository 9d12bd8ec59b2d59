cmake_minimum_required(VERSION 3.18)
project(sesfs VERSION 0.1.0 DESCRIPTION "AI agents' conversations as files" LANGUAGES C)

option(SESFS_WERROR "Treat warnings as errors" OFF)
option(SESFS_TESTS "Build the tests" OFF)
set(SESFS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 FUSE_USE_VERSION=312
                        SESFS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wwrite-strings -Wvla -Wundef -Wno-missing-field-initializers)
if(SESFS_WERROR)
  add_compile_options(-Werror)
endif()
if(SESFS_SANITIZE)
  add_compile_options(-fsanitize=${SESFS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SESFS_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET
                  json-c libgit2 sqlite3 libzstd libxxhash libutf8proc libmd zlib yaml-0.1
                  libpcre2-8 libcmark-gfm)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive) # loaded only for a zip
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.12)

# Any file of core/ may decide what is cached, so the cache's version is a digest of them all.
file(GLOB_RECURSE digested CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} core/*.c core/*.h)
add_custom_command(
  OUTPUT source_digest.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${digested}" -DOUTPUT=${PROJECT_BINARY_DIR}/source_digest.c
          -P core/catalog/source_digest.cmake
  DEPENDS ${digested} core/catalog/source_digest.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)

# Everything but the mount and the command, so that tests can drive it without FUSE.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS core/*.c fs/tree/*.c fs/fuse/policy/*.c)
add_library(sesfs-core STATIC ${library_sources} source_digest.c)
target_include_directories(sesfs-core PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${ARCHIVE_INCLUDE_DIRS})
target_link_libraries(sesfs-core PUBLIC PkgConfig::CORE Threads::Threads m resolv stemmer)

file(GLOB program_sources CONFIGURE_DEPENDS fs/fuse/*.c fs/cli/*.c)
add_executable(sesfs ${program_sources})
target_link_libraries(sesfs PRIVATE sesfs-core PkgConfig::FUSE)

include(mount-scripts/install.cmake)

if(SESFS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
