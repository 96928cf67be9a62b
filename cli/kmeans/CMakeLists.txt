add_library(km_grade STATIC grade.c)
target_link_libraries(km_grade PUBLIC km_flags m)

add_library(km_lab STATIC run.c start.c)
target_link_libraries(km_lab PUBLIC km_io_base keymeans_static)

add_executable(kmeans main.c flags.c print.c)
target_link_libraries(kmeans PRIVATE km_lab m)
