cmake_minimum_required(VERSION 3.28)
project(anydelta VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
add_link_options(LINKER:--as-needed)
option(BUILD_TESTING "Build the unit tests" ON)

find_package(Threads REQUIRED)
find_path(DEPENDENCY_HEADERS arrow/type_fwd.h REQUIRED)
foreach(library arrow parquet sqlite3 pq mariadb odbc iconv lz4 isal roaring simdjson curl pugixml zip ssl crypto
    aws-cpp-sdk-core aws-cpp-sdk-s3 aws-crt-cpp azure-core azure-storage-common azure-storage-blobs)
  find_library(${library}_LIBRARY ${library} PATH_SUFFIXES ${library} REQUIRED)
  list(APPEND libraries ${${library}_LIBRARY})
endforeach()

if(FUZZ)
  add_subdirectory(tests/fuzz)
  return()
endif()

file(GLOB embedded CONFIGURE_DEPENDS src/server/page/* src/report/report.css share/anydelta.schema.json)
add_custom_command(
  OUTPUT embedded.cc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -DOUTPUT=embedded.cc -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)

add_library(engine STATIC ${PROJECT_BINARY_DIR}/embedded.cc)
# The same objects serve the program and the shared library.
set(engine_options -fPIC -fno-semantic-interposition -fvisibility-inlines-hidden)
target_compile_options(engine PRIVATE ${engine_options})
target_include_directories(engine PUBLIC src include)
target_include_directories(engine SYSTEM PUBLIC ${DEPENDENCY_HEADERS})
target_link_libraries(engine PUBLIC ${libraries} Threads::Threads)

# Compiles a folder of src/ as one unit, which is several times as quick as file by file. So names in anonymous
# namespaces must differ within a folder. It leaves out what an earlier call took. Further arguments are options.
function(add_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cc)
  list(REMOVE_ITEM sources ${taken_sources})
  string(REPLACE / _ objects ${folder}_objects)
  add_library(${objects} OBJECT ${sources})
  set_target_properties(${objects} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)
  target_compile_options(${objects} PRIVATE ${engine_options} ${ARGN})
  target_compile_definitions(${objects} PRIVATE ANYDELTA_VERSION="${PROJECT_VERSION}")
  target_include_directories(${objects} PRIVATE src include)
  target_include_directories(${objects} SYSTEM PRIVATE ${DEPENDENCY_HEADERS})
  set(taken_sources ${taken_sources} ${sources} PARENT_SCOPE)
  set(all_objects ${all_objects} $<TARGET_OBJECTS:${objects}> PARENT_SCOPE)
endfunction()

# Every row passes through the first list, changed rows through the second, few through the third and none through the
# last. Of an inline function the linker keeps the first copy, so this order also gives every caller the fastest one.
# The compiler limits inlining by the growth of a whole unit, which in a large one would starve the inner loops.
foreach(folder rows compare store base sources/file)
  add_folder(${folder} --param=inline-unit-growth=120)
endforeach()
add_folder(targets/delta -O2)
add_folder(sources/objects -O1)
foreach(folder sources sql methods output targets delivery explain report)
  add_folder(${folder} -O2)
endforeach()
foreach(folder setup api server)
  add_folder(${folder} -O1)
endforeach()
foreach(folder net config engine)
  add_folder(${folder} -Og)
endforeach()
target_sources(engine PRIVATE ${all_objects})
add_folder(cli -O1)
# Each of these holds a large header library, and is compiled apart so that its folder's edits do not wait for it.
set_source_files_properties(src/base/setting.cc PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(src/server/listener.cc src/cli/main.cc PROPERTIES COMPILE_OPTIONS -Og)

add_executable(anydelta ${all_objects})
target_link_libraries(anydelta PRIVATE engine)

add_library(api SHARED $<TARGET_OBJECTS:api_objects>)
set_target_properties(api PROPERTIES OUTPUT_NAME anydelta EXPORT_NAME anydelta LINKER_LANGUAGE CXX
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(api INTERFACE cxx_std_20)
target_include_directories(api INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(api PRIVATE engine)
target_link_options(api PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# A cross linker, as conda's is, does not find the library's own dependencies by itself.
cmake_path(GET arrow_LIBRARY PARENT_PATH dependency_directory)
set(dependency_directory $<BUILD_INTERFACE:${dependency_directory}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>)
target_link_options(api INTERFACE LINKER:-rpath-link=${dependency_directory}:${dependency_directory}/mariadb)
include(cmake/install.cmake)
add_library(anydelta::anydelta ALIAS api)

if(BUILD_TESTING)
  find_library(gtest_LIBRARY gtest REQUIRED)
  find_library(gtest_main_LIBRARY gtest_main REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.cc)
  add_executable(unit_tests ${test_sources})
  target_link_libraries(unit_tests PRIVATE engine ${gtest_main_LIBRARY} ${gtest_LIBRARY})
  target_compile_definitions(unit_tests PRIVATE ANYDELTA_TESTS="${PROJECT_SOURCE_DIR}/tests")
  file(GLOB simulation_sources CONFIGURE_DEPENDS tests/simulation/*.cc)
  add_executable(simulation ${simulation_sources})
  target_link_libraries(simulation PRIVATE engine)
  # Compiled here only so that the compiler and the linter keep them in step.
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cc)
  add_library(fuzzers OBJECT ${fuzz_sources})
  target_link_libraries(fuzzers PRIVATE engine)
  foreach(tests unit_tests simulation fuzzers)
    set_target_properties(${tests} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)
    target_compile_options(${tests} PRIVATE -O1)
  endforeach()
  add_subdirectory(python)
  add_executable(generate bench/generate.cc)
  add_executable(api_example examples/api/main.cc)
  target_link_libraries(api_example PRIVATE api)
endif()
