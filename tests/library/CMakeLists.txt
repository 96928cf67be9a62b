add_library(km_test_engines STATIC engines.cpp)
target_link_libraries(km_test_engines PUBLIC km_test_main keymeans_static)
target_compile_options(km_test_engines PRIVATE -O1)
set_target_properties(km_test_engines PROPERTIES KM_UNCHECKED ON)

km_add_catch_test(library GPU LIBRARIES km_test_engines
  SOURCES test_api.cpp test_balance.cpp test_batch.cpp test_bytes.cpp test_cases.cpp
          test_defaults.cpp test_engines.cpp test_filters.cpp test_growing.cpp test_nearest.cpp
          test_optimum.cpp test_pieces.cpp test_races.cpp test_ranks.cpp test_skipping.cpp
          test_stages.cpp test_streaming.cpp test_types.cpp)
if(KM_HAVE_CUDA)
  target_sources(test-library PRIVATE test_device_memory.cpp)
  target_link_libraries(test-library PRIVATE CUDA::cudart_static)
  target_link_options(test-library PRIVATE LINKER:--wrap=cudaDeviceGetAttribute
                                           LINKER:--wrap=cudaMemPoolCreate)

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mock_runtime.c)
  file(STRINGS mock_runtime.c mocks REGEX "^(GIVES|[a-zE_]+ MOCK)")
  list(TRANSFORM mocks REPLACE "^(GIVES.*, |.* MOCK.)([A-Za-z_]+).*" "LINKER:--wrap=\\2")
  add_executable(test-library-runtime test_runtime.c mock_runtime.c)
  target_link_libraries(test-library-runtime PRIVATE km_flags keymeans_static CUDA::cudart_static)
  target_link_options(test-library-runtime PRIVATE ${mocks})
  km_add_test(library-runtime COMMAND test-library-runtime)
endif()

# The known hard cases alone, for scripts/other-builds.sh.
add_executable(test-cases EXCLUDE_FROM_ALL test_cases.cpp)
target_link_libraries(test-cases PRIVATE km_test_engines)
target_compile_options(test-cases PRIVATE -O1)

add_executable(test-library-driver driver.cpp)
target_link_libraries(test-library-driver PRIVATE km_flags keymeans_static)
km_add_pytest(library-model PATHS test_model.py)

# The example of docs/c-api.md.
set(page ${PROJECT_SOURCE_DIR}/docs/c-api.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```c\n([^`]*)```[^`]*```text\n([^`]*)```" example "${text}")
set(printed "${CMAKE_MATCH_2}")
file(GENERATE OUTPUT example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(test-library-example ${CMAKE_CURRENT_BINARY_DIR}/example.c)
target_link_libraries(test-library-example PRIVATE km_flags keymeans_static)
km_add_test(library-example COMMAND test-library-example)
set_tests_properties(library-example PROPERTIES PASS_REGULAR_EXPRESSION "^${printed}$")

# These take minutes under the sanitizers.
if(NOT KEYMEANS_SANITIZE)
  km_add_catch_test(library-large GPU LIBRARIES km_test_engines SOURCES test_large.cpp)
  set_tests_properties(library-large PROPERTIES COST 60) # so that it starts first
endif()
