km_add_catch_test(cpu
  SOURCES test_coarse.cpp test_engine.cpp test_filters.cpp test_pruning.cpp test_queries.cpp
          test_reader.cpp test_sparse.cpp test_team.cpp test_threads.cpp
  LIBRARIES keymeans_static ${CMAKE_DL_LIBS})
add_dependencies(test-cpu keymeans)
set_source_files_properties(test_threads.cpp PROPERTIES
  COMPILE_DEFINITIONS KM_SHARED_LIBRARY="$<TARGET_FILE:keymeans>")
