km_add_catch_test(cpu SOURCES test_engine.cpp test_filters.cpp test_pruning.cpp test_team.cpp
                  LIBRARIES keymeans_static)
