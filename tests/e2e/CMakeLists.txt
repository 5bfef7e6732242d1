# The distribution's Python, since that is the one with pytest and jsonschema.
find_program(PCIEBW_PYTHON python3 HINTS /usr/bin REQUIRED)

# One ctest test per file. They mostly wait for simulated links, so `ctest -j` pays.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "e2e_\\1" name ${file})
  add_test(NAME ${name} COMMAND ${PCIEBW_PYTHON} -B -m pytest ${file})
  set_tests_properties(${name} PROPERTIES LABELS e2e ENVIRONMENT PCIEBW_BUILD=${PROJECT_BINARY_DIR})
endforeach()
# Staging feeds two links chunk by chunk, so a thread that waits for a core loses rate.
set_tests_properties(e2e_peers PROPERTIES RUN_SERIAL ON)
