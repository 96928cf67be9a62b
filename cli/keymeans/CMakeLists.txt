add_subdirectory(${PROJECT_SOURCE_DIR}/io/packed ${PROJECT_BINARY_DIR}/io/packed)

add_library(km_tool STATIC
  tool.c options.c checks.c progress.c ranks.c
  job.c shards.c scaling.c sample.c results.c summary.c plot.c components.c silhouette.c
  curves.c choice.c excerpt.c drift.c extract.c profile.c breakdown.c profile_text.c examples.c
  stability.c palette.c findings.c
  report/report.c report/overview.c report/cards.c report/breakdowns.c report/choices.c
  fit.c sweep.c generate.c grade.c info.c)
km_embed(km_tool report/style.css)
target_compile_definitions(km_tool PUBLIC _GNU_SOURCE)
target_link_libraries(km_tool PUBLIC km_io_packed km_grade keymeans_static)

# The name "keymeans" is the shared library's.
add_executable(keymeans_cli main.c)
set_target_properties(keymeans_cli PROPERTIES OUTPUT_NAME keymeans)
target_link_libraries(keymeans_cli PRIVATE km_tool)

option(KEYMEANS_MPI "Build keymeans-mpi when MPI is found" ON)
if(KEYMEANS_MPI)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    add_executable(keymeans-mpi main_mpi.c)
    target_link_libraries(keymeans-mpi PRIVATE km_tool MPI::MPI_C)
  else()
    message(STATUS "keymeans: no MPI found, so keymeans-mpi is left out; install libopenmpi-dev")
  endif()
endif()
