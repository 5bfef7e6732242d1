option(PCIEBW_WERROR "Treat compiler warnings as errors" OFF)
set(PCIEBW_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

set(oldest_GNU 11)
set(oldest_Clang 16)  # older ones cannot compile libstdc++'s ranges
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "GCC ${oldest_GNU} or Clang ${oldest_Clang} or later is needed, and "
          "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX, "
          "with a new build folder.")
endif()

# Code that is never timed gains nothing from full optimisation, which builds slowly.
add_compile_options($<$<CONFIG:Release>:-O1>)

# Designated initialisers leave out fields whose default is right, so that warning is off.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# Once it inlines, GCC 12 sees overflows that cannot happen inside std::string and fmt.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds)
endif()
if(PCIEBW_WERROR)
  add_compile_options(-Werror)
endif()
if(PCIEBW_SANITIZE)
  add_compile_options(-fsanitize=${PCIEBW_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PCIEBW_SANITIZE})
endif()
# The C library stays shared, since a program without it cannot load a GPU's driver.
if(PCIEBW_PORTABLE)
  add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
  add_link_options(-static-libstdc++ -static-libgcc -pthread -s LINKER:--gc-sections
                   LINKER:-z,relro,-z,now)
endif()
