add_library(km_lab STATIC run.c start.c)
target_link_libraries(km_lab PUBLIC km_io_base keymeans_static)

add_executable(kmeans main.c flags.c print.c)
target_link_libraries(kmeans PRIVATE km_lab)

# The grader's checks, which the submission archive leaves out.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/grade.c)
  add_library(km_grade STATIC grade.c)
  target_link_libraries(km_grade PUBLIC km_flags m)
endif()
