if(NOT TARGET solutions-cpu)
  return()
endif()

km_add_pytest(lessons GPU DATA PATHS test_lessons.py test_lab_lessons.py test_tutorial.py)
set_tests_properties(lessons-gpu lessons-data PROPERTIES FIXTURES_REQUIRED lab_samples)

# Thrust is slow to compile. The solutions hold every lesson, so only the two lessons that claim to
# stand alone are also built alone.
set(programs solutions-cpu lesson3-cpu lesson7-cpu)
add_custom_target(tested-lessons ALL)
add_dependencies(tested-lessons ${programs})
if(KM_HAVE_CUDA)
  add_dependencies(tested-lessons solutions6-gpu)
endif()
include(${PROJECT_SOURCE_DIR}/cmake/gpu_demos.cmake)
if(KM_GPU_DEMOS)
  add_dependencies(tested-lessons lessons)
endif()

target_compile_options(solutions-cpu-objects PRIVATE -fsanitize=address)
target_link_options(solutions-cpu PRIVATE -fsanitize=address)

# With PyPI's nvidia-cuda-cccl installed, the programs are built against that, the newest CCCL.
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/newest_cccl.py
                OUTPUT_VARIABLE newest_cccl OUTPUT_STRIP_TRAILING_WHITESPACE)
if(newest_cccl)
  foreach(program ${programs})
    target_include_directories(${program}-objects SYSTEM BEFORE PRIVATE ${newest_cccl})
  endforeach()
endif()
