# The Python package. It is laid out in <build>/python, where PYTHONPATH finds it with no install.

if(Python3_EXECUTABLE AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE}) # the one that runs the tests
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/keymeans)
nanobind_add_module(keymeans_python STABLE_ABI NB_DOMAIN keymeans NB_SUPPRESS_WARNINGS
                    binding/call.cpp binding/model_file.cpp binding/module.cpp)
target_link_libraries(keymeans_python PRIVATE km_flags km_io keymeans_static)
# PyTorch and CuPy bring their own CUDA runtime, which must not meet ours.
if(NOT APPLE)
  target_link_options(keymeans_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
set_target_properties(keymeans_python PROPERTIES
                      OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS keymeans/*.py)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  add_custom_target(keymeans_wheel DEPENDS keymeans_python keymeans_cli)
  install(TARGETS keymeans_python LIBRARY DESTINATION keymeans COMPONENT python)
  install(TARGETS keymeans_cli RUNTIME DESTINATION keymeans/bin COMPONENT python)
  install(PROGRAMS command.py RENAME keymeans DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
