# gzip, encodings, xlsx and Parquet, for the keymeans tool alone.
add_library(km_io_packed STATIC convert.c gzip.c pack.c unpack.c)
target_compile_definitions(km_io_packed PRIVATE _GNU_SOURCE)
target_link_libraries(km_io_packed PUBLIC km_io)

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  target_compile_definitions(km_io_packed PRIVATE KM_HAVE_ZLIB)
  target_link_libraries(km_io_packed PRIVATE ZLIB::ZLIB)
else()
  message(STATUS "keymeans: no zlib found, so gzip files are left out; zlib1g-dev brings it")
endif()

file(READ convert.py script HEX)
string(REGEX REPLACE "(..)" "0x\\1," script "${script}")
file(CONFIGURE OUTPUT convert.py.inc CONTENT "${script}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS convert.py)
target_include_directories(km_io_packed PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The tool asks this Python when it first needs one, or python3 if this one has gone by then.
set(python "${Python3_EXECUTABLE}")
if(NOT python AND DEFINED ENV{VIRTUAL_ENV})
  set(python $ENV{VIRTUAL_ENV}/bin/python)
elseif(NOT python)
  set(python ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
set_source_files_properties(convert.c PROPERTIES COMPILE_DEFINITIONS "KM_PYTHON=\"${python}\"")
if(NOT EXISTS ${python})
  set(python python3)
endif()

function(km_look_for package format)
  execute_process(COMMAND ${python} -c "import importlib.util as u; assert u.find_spec('${package}')"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    message(STATUS "keymeans: ${format} files are left out until ${python} has the package "
                   "${package}, which pip installs")
  endif()
endfunction()
km_look_for(openpyxl xlsx)
km_look_for(pyarrow Parquet)
