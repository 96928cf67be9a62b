if(TARGET keymeans_cli AND TARGET kmeans AND NOT KEYMEANS_SANITIZE)
  km_add_pytest(manual PATHS test_manual.py)
endif()
