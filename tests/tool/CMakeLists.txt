# keymeans and keymeans-mpi, by their exit codes and output.
if(TARGET keymeans_cli)
  km_add_pytest(tool GPU DATA PATHS test_commands.py test_data.py test_fit.py test_outputs.py)
  km_add_pytest(tool-files PATHS test_arrays.py test_columns.py test_safety.py test_shards.py
                                 test_text.py)
  km_add_pytest(tool-formats PATHS test_demo_outputs.py test_formats.py)
  km_add_pytest(tool-story PATHS test_pictures.py test_profiles.py test_report.py)
endif()

if(TARGET keymeans-mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(example-mpi example_mpi.c)
  target_link_libraries(example-mpi PRIVATE km_flags keymeans_static MPI::MPI_C)
  km_add_pytest(tool-mpi GPU PATHS test_mpi.py)
endif()
