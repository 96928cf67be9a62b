// What the lessons share: a point in the plane, and a way to print an array. docs/tutorial.md walks
// through them.
#pragma once

#include "cccl.hpp"

#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

// With nvcc, Thrust's "device" is the GPU. With a C++ compiler it is the CPU's threads.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

// With no GPU, the first device_vector would report that it is out of memory.
inline void require_device() {
#ifdef __CUDACC__
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
        std::cerr << "No GPU was found. All lessons but 6 also come as lessonN-cpu.\n";
        std::exit(EXIT_FAILURE);
    }
#endif
}

struct point {
    float x, y;
    HOST_DEVICE point operator+(point p) const { return {x + p.x, y + p.y}; }
};

struct squared_distance {
    HOST_DEVICE float operator()(point a, point b) const {
        return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    }
};

inline std::ostream &operator<<(std::ostream &out, point p) {
    return out << '(' << p.x << ',' << p.y << ')';
}

// The input of lessons 1, 2 and 4. Small whole numbers keep every sum exact.
inline const std::vector<point> six_points{{1, 1}, {7, 2}, {9, 4}, {4, 2}, {8, 3}, {1, 3}};
inline const std::vector<point> three_centroids{{0, 0}, {0, 9}, {8, 4}};

// Prints one line: the name, then the values in columns.
template <class T>
void show(const std::string &name, const thrust::host_vector<T> &values, int width = 7) {
    std::cout << std::left << std::setw(16) << name + ":" << std::right;
    for (const T &value : values) {
        std::ostringstream cell;
        cell << std::setprecision(9) << value;
        std::cout << ' ' << std::setw(width) << cell.str();
    }
    std::cout << '\n';
}

template <class T>
void show(const std::string &name, const thrust::device_vector<T> &values, int width = 7) {
    show(name, thrust::host_vector<T>(values), width);
}

template <class T>
void show_one(const std::string &name, T value, int width = 7) {
    show(name, thrust::host_vector<T>(1, value), width);
}
