if(NOT TARGET kmeans)
  return()
endif()

km_add_catch_test(lab GPU DATA SOURCES test_grade.cpp test_start.cpp test_samples.cpp
                  LIBRARIES km_lab km_grade km_io)
km_add_pytest(kmeans GPU PATHS test_kmeans.py test_bench.py)

# The two larger samples are made once, in the build folder.
km_add_test(lab-samples COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/inputs/make_samples.py
            ${PROJECT_BINARY_DIR}/samples)
set_tests_properties(lab-samples PROPERTIES FIXTURES_SETUP lab_samples)
set_tests_properties(lab lab-gpu lab-data PROPERTIES FIXTURES_REQUIRED lab_samples)
# The third takes minutes under the sanitizers, and the same paths as the second.
target_compile_definitions(test-lab PRIVATE LAB_SAMPLES="${PROJECT_BINARY_DIR}/samples"
                           LAB_SAMPLE_COUNT=$<IF:$<BOOL:${KEYMEANS_SANITIZE}>,2,3>)

# The archive makes its own build, which the sanitizers would not reach.
if(TARGET keymeans_cli AND NOT KEYMEANS_SANITIZE)
  km_add_pytest(submission PATHS test_submission.py)
  set_tests_properties(submission PROPERTIES FIXTURES_REQUIRED lab_samples)
endif()
