if(NOT TARGET keymeans_python)
  return()
endif()

# The tests that start interpreters mostly wait for imports, so they run beside the others.
file(GLOB in_process RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
list(REMOVE_ITEM in_process test_processes.py)
km_add_pytest(python GPU DATA PATHS ${in_process})
km_add_pytest(python-processes GPU PATHS test_processes.py)
set_property(TEST python python-gpu python-data python-processes python-processes-gpu APPEND
             PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
