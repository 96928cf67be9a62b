# The libraries' public names, what `cmake --install` installs, and CPack's archives.

# Raised only by a change that breaks programs built against an earlier release.
set(KM_ABI_VERSION 0)

add_library(keymeans::keymeans ALIAS keymeans)
add_library(keymeans::static ALIAS keymeans_static)
set_target_properties(keymeans_static PROPERTIES EXPORT_NAME static OUTPUT_NAME keymeans)

# Hidden visibility alone still exports some of the C++ library's templates.
set(km_exports ${CMAKE_CURRENT_LIST_DIR}/keymeans.map)
set_target_properties(keymeans PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${KM_ABI_VERSION} LINK_DEPENDS ${km_exports})
if(NOT APPLE)
  target_link_options(keymeans PRIVATE LINKER:--version-script=${km_exports})
endif()

if(NOT KEYMEANS_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(km_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keymeans)

# What a program links beside libkeymeans.a, by name, so that it needs no C++ or CUDA compiler.
set(km_system_libraries stdc++ m pthread)
if("c++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  set(km_system_libraries c++ m pthread)
endif()
if(KM_HAVE_OPENMP)
  list(PREPEND km_system_libraries ${OpenMP_C_LIB_NAMES})
endif()
if(KM_HAVE_CUDA)
  list(APPEND km_system_libraries dl rt)
endif()
list(REMOVE_DUPLICATES km_system_libraries)

# An installed library's interface has none of the build's own targets and folders.
function(km_install_library target)
  get_property(linked TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set_target_properties(${target} PROPERTIES
    INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${linked}>;$<INSTALL_INTERFACE:${ARGN}>"
    INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE keymeans:: DESTINATION ${km_package_dir}
          FILE ${target}.targets.cmake)
endfunction()

km_install_library(keymeans)
km_install_library(keymeans_static $<$<BOOL:${KM_HAVE_CUDA}>:CUDA::cudart_static>
                   ${km_system_libraries})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
foreach(program kmeans keymeans_cli keymeans-mpi)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()

configure_package_config_file(cmake/keymeans-config.cmake.in keymeans-config.cmake
                              INSTALL_DESTINATION ${km_package_dir})
write_basic_package_version_file(keymeans-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/keymeans-config.cmake
              ${PROJECT_BINARY_DIR}/keymeans-config-version.cmake DESTINATION ${km_package_dir})

# The pkg-config file's paths are relative to itself, so that an unpacked tarball works anywhere.
file(RELATIVE_PATH km_pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN km_system_libraries " -l" km_pc_private)
string(PREPEND km_pc_private -l)
if(KM_HAVE_CUDA)
  get_target_property(km_cudart CUDA::cudart_static IMPORTED_LOCATION)
  cmake_path(GET km_cudart PARENT_PATH km_cudart_dir)
  string(PREPEND km_pc_private "-L${km_cudart_dir} -lcudart_static ")
endif()
configure_file(cmake/keymeans.pc.in keymeans.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/keymeans.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The keymeans authors")
  string(TOLOWER ${CMAKE_SYSTEM_NAME} km_system)
  set(CPACK_PACKAGE_FILE_NAME keymeans-${PROJECT_VERSION}-${km_system}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # and with it the call of ldconfig
  include(CPack)
endif()
