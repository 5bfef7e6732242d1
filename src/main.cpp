#include "cli/program.hpp"

int main(int argc, char** argv) { return pcie_bandwidth::cli::run_program({argv, argv + argc}); }
