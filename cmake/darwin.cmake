# macOS. Every file starts with darwin.h, which has what its C library lacks of GNU's.
target_compile_options(km_flags INTERFACE "SHELL:-include ${CMAKE_CURRENT_LIST_DIR}/darwin.h")
