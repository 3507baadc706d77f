// An ordinary program on Khronos's C++ bindings.
//
//     clbake build saxpy.cl -o out && c++ cpp/saxpy.cpp out/libkernels.a && ./a.out saxpy.cl

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <fstream>
#include <iostream>
#include <numeric>
#include <sstream>
#include <vector>

int main(int argc, char **argv) try {
    std::ostringstream source;
    source << std::ifstream(argc > 1 ? argv[1] : "saxpy.cl").rdbuf();
    cl::Program program(source.str());
    program.build();

    std::vector<float> x(1 << 20), y(x.size(), 1);
    std::iota(x.begin(), x.end(), 0.0f);
    cl::Buffer x_buffer(x.begin(), x.end(), true), y_buffer(y.begin(), y.end(), false);
    cl::KernelFunctor<float, cl::Buffer, cl::Buffer> saxpy(program, "saxpy");
    saxpy(cl::EnqueueArgs(cl::NDRange(x.size())), 2, x_buffer, y_buffer);
    cl::copy(y_buffer, y.begin(), y.end());

    size_t right = 0;
    for (size_t i = 0; i < x.size(); i++)
        right += y[i] == 2 * x[i] + 1;
    std::cout << "saxpy on " << cl::Device::getDefault().getInfo<CL_DEVICE_NAME>() << ": " << right << " of "
              << x.size() << " right\n";
    return right != x.size();
} catch (const cl::BuildError &error) {
    for (const auto &log : error.getBuildLog())
        std::cerr << log.second;
    return 1;
} catch (const cl::Error &error) {
    std::cerr << error.what() << " failed with " << error.err() << '\n';
    return 1;
}
