// Every solution that runs without a GPU, in one program: solutions-cpu 2.1
//
// Each follows its lesson into a namespace, and so has the lesson's functors. There a lesson's main
// is a plain function, which `solutions-cpu 2` calls. Headers cannot be read inside a namespace, so
// the build lists the lessons' own in lesson_headers.hpp, to be read first.
#include "lesson_headers.hpp"

#include "../lesson.hpp"

#include <thrust/adjacent_difference.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/inner_product.h>

#include <map>

// NOLINTBEGIN(bugprone-suspicious-include)
namespace lesson1 {
#include "../1_distances.cu"
#include "1_distances.hpp"
} // namespace lesson1

namespace lesson2 {
#include "../2_group_by.cu"
#include "2_group_by.hpp"
} // namespace lesson2

namespace lesson3 {
#include "../3_lloyd.cu"
#include "3_lloyd.hpp"
} // namespace lesson3

namespace lesson4 {
#include "../4_kmeanspp.cu"
#include "4_kmeanspp.hpp"
} // namespace lesson4

namespace lesson5 {
#include "../5_exact_sums.cu"
#include "5_exact_sums.hpp"
} // namespace lesson5

namespace lab {
#include "../8_timing.cu" // and with it, lesson 7
namespace lesson7 {
#include "7_lab.hpp"
}
namespace lesson8 {
#include "8_timing.hpp"
}
} // namespace lab
// NOLINTEND(bugprone-suspicious-include)

int print_version() {
    std::printf("Thrust %d\n", THRUST_VERSION);
    return 0;
}

int main(int argc, char **argv) {
    const std::map<std::string, int (*)()> lessons{
        {"1", lesson1::main}, {"2", lesson2::main}, {"3", lesson3::main},
        {"4", lesson4::main}, {"5", lesson5::main},
    };
    const std::map<std::string, void (*)()> solutions{
        {"1.1", lesson1::exercise_1},      {"1.2", lesson1::exercise_2},
        {"2.1", lesson2::exercise_1},      {"2.2", lesson2::exercise_2},
        {"3.1", lesson3::exercise_1},      {"3.2", lesson3::exercise_2},
        {"4.1", lesson4::exercise_1},      {"4.2", lesson4::exercise_2},
        {"5.1", lesson5::exercise_1},      {"5.2", lesson5::exercise_2},
        {"7.1", lab::lesson7::exercise_1}, {"7.2", lab::lesson7::exercise_2},
        {"8.1", lab::lesson8::exercise_1}, {"8.2", lab::lesson8::exercise_2},
    };
    std::string name = argc > 1 ? argv[1] : "";
    if (name == "--version")
        return print_version();
    if (name == "7" || name == "8")
        return (name == "7" ? lab::lesson7_main : lab::main)(argc - 1, argv + 1);
    if (lessons.count(name))
        return lessons.at(name)();
    if (!solutions.count(name))
        errx(2, "give an exercise, such as 2.1. Those of lesson 6 are in solutions6-gpu.");
    solutions.at(name)();
    return 0;
}
