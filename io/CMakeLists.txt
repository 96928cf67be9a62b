# All that the lab's kmeans needs. The submission archive holds these files of io/ and no others.
add_library(km_io_base STATIC args.c error.c escape.c file.c lab.c number.cpp)
target_compile_definitions(km_io_base PRIVATE _GNU_SOURCE)
target_link_libraries(km_io_base PUBLIC km_flags m)
if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/table.h)
  return()
endif()

# Tables, the model file and plots, for the programs and Python. It does not link the library.
add_library(km_io STATIC
  format.c output.c paths.c plan.c watch.c
  table.c reader.c columns.c match.c alike.c foreign.c array.c npy.c vecs.c arff.c libsvm.c
  text/read.c text/text.c text/cell.c text/digits.c text/units.c text/scanner.c text/dialect.c
  text/counts.c text/vectors.c text/layout.c text/numeric_header.c text/survey.c text/tally.c
  text/totals.c text/names.c text/roles.c text/decimal.c text/load.c text/rewrite.c
  sparse.c sparse_table.c labelled.c lookup.c pixels.c writer.c model.c svg.c)
target_compile_definitions(km_io PRIVATE _GNU_SOURCE)
target_link_libraries(km_io PUBLIC km_io_base
                      PRIVATE $<$<BOOL:${KM_HAVE_OPENMP}>:OpenMP::OpenMP_C>)
