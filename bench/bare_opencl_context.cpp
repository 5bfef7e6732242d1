// Makes an OpenCL context and a queue, and nothing else. Its peak memory is the driver's share of
// any OpenCL program's.
#include "opencl_context.hpp"

int main() { open_first_device(); }
