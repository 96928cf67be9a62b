# How tests are declared. A test that needs a GPU has the label "gpu" and reports a skip, by exit
# code 77, without one; KEYMEANS_REQUIRE_GPU=1 in the environment turns that into a failure.

find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(km_test_main STATIC ${PROJECT_SOURCE_DIR}/tests/support/main.cpp)
target_link_libraries(km_test_main PUBLIC km_flags Catch2::Catch2)
target_compile_options(km_test_main PRIVATE -O0) # Catch2 2 is compiled here, slowly if optimised

# Catch2 and the standard headers are parsed once for all the suites.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/tests/headers.cxx CONTENT "")
add_executable(km_test_headers ${PROJECT_BINARY_DIR}/tests/headers.cxx)
target_link_libraries(km_test_headers PRIVATE km_test_main)
target_compile_options(km_test_headers PRIVATE -O1)
target_precompile_headers(km_test_headers PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/test.hpp
                          <algorithm> <cmath> <functional> <map> <random> <sstream> <thread>)

# The sanitizers are for the product. They still guard the heap arrays that a test hands to it.
set_target_properties(km_test_main km_test_headers PROPERTIES KM_UNCHECKED ON)

# These suites take the same paths in a sanitized build, so .ci/run runs them there alone.
set(km_run_once "^(demo-.*|library-model|tool-(files|formats|mpi))$")

# km_add_test(<name> [GPU] COMMAND <command>...)
function(km_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "KEYMEANS_BIN=${PROJECT_BINARY_DIR}/bin;OMP_WAIT_POLICY=passive")
  if(arg_GPU)
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  elseif(name MATCHES "${km_run_once}")
    set_tests_properties(${name} PROPERTIES LABELS once)
  endif()
endfunction()

# km_add_catch_test(<name> [GPU] [DATA] SOURCES <file>... LIBRARIES <target>...) builds
# bin/test-<name>. Cases tagged [gpu] or [data] run apart, as <name>-gpu and <name>-data, so that
# each can report its own skip.
function(km_add_catch_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DATA" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE km_test_main ${arg_LIBRARIES})
  target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  set_target_properties(test-${name} PROPERTIES KM_UNCHECKED ON)
  target_precompile_headers(test-${name} REUSE_FROM km_test_headers)
  km_add_test(${name} COMMAND test-${name} "~[gpu]~[data]")
  if(arg_GPU)
    km_add_test(${name}-gpu GPU COMMAND test-${name} "[gpu]")
  endif()
  if(arg_DATA)
    km_add_test(${name}-data COMMAND test-${name} "[data]~[gpu]")
  endif()
endfunction()

# km_add_pytest(<name> [GPU] [DATA] PATHS <file or folder>...) does the same for pytest's marks
# "gpu" and "data". The tests find the programs in $KEYMEANS_BIN.
function(km_add_pytest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DATA" "" "PATHS")
  list(TRANSFORM arg_PATHS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(pytest ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider ${arg_PATHS})
  km_add_test(${name} COMMAND ${pytest} -m "not gpu and not data")
  if(arg_GPU)
    km_add_test(${name}-gpu GPU COMMAND ${pytest} -m gpu)
  endif()
  if(arg_DATA)
    km_add_test(${name}-data COMMAND ${pytest} -m "data and not gpu")
  endif()
endfunction()
