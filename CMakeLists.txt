cmake_minimum_required(VERSION 3.22)

file(STRINGS include/keymeans.h version_line REGEX "^#define KM_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(keymeans VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Exact k-means, with the same bits on every engine")

option(KEYMEANS_CUDA "Build the GPU engines when nvcc is found" ON)
option(KEYMEANS_OPENMP "Use OpenMP threads when the compiler has them" ON)
option(KEYMEANS_THRUST "Build the thrust engine for the CPU when Thrust is found" ON)
option(KEYMEANS_PROGRAMS "Build kmeans and keymeans" ${PROJECT_IS_TOP_LEVEL})
option(KEYMEANS_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KEYMEANS_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(KEYMEANS_DEMOS "Build the lessons and the other pipelines" ${PROJECT_IS_TOP_LEVEL})
option(KEYMEANS_BENCH "Build the benchmark programs" OFF)
option(KEYMEANS_TESTS "Build the tests, which need Catch2" OFF)
option(KEYMEANS_QUICK "Leave out what a first run on this machine does not need" OFF)
option(KEYMEANS_WERROR "Treat warnings as errors" OFF)
option(KEYMEANS_SANITIZE "Build with ASan and UBSan" OFF)

if(KEYMEANS_QUICK) # these hide the options, which keep their values for a later `make`
  execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE km_cards ERROR_QUIET)
  if(NOT km_cards MATCHES "GPU [0-9]")
    set(KEYMEANS_CUDA OFF)
  endif()
  set(KEYMEANS_THRUST OFF)
  set(KEYMEANS_DEMOS OFF)
endif()

include(cmake/toolchain.cmake)
include(cmake/thrust.cmake)

if(KEYMEANS_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
endif()

# A part that is absent, as in the lab's submission archive, is left out.
function(km_add_part folder wanted)
  if(wanted AND EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endfunction()

km_add_part(pipeline ON)
km_add_part(io ON)
km_add_part(cli ${KEYMEANS_PROGRAMS})
km_add_part(python ${KEYMEANS_PYTHON})
km_add_part(demos/lessons ${KEYMEANS_DEMOS})
km_add_part(demos ${KEYMEANS_DEMOS})
km_add_part(bench ${KEYMEANS_BENCH})
include(cmake/package.cmake OPTIONAL)
km_add_part(tests ${KEYMEANS_TESTS})
