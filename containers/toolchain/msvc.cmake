# The toolchain file for Microsoft's SDK.
include(/opt/shipmatrix/cross.cmake)
set(CMAKE_C_COMPILER /opt/shipmatrix/bin/clang-cl)
set(CMAKE_CXX_COMPILER /opt/shipmatrix/bin/clang-cl)
set(CMAKE_LINKER /opt/shipmatrix/bin/lld-link CACHE FILEPATH "")
set(CMAKE_AR /opt/shipmatrix/bin/llvm-lib CACHE FILEPATH "" FORCE)
# Its test programs would want the debug runtime and a manifest tool, and the image has neither.
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(CMAKE_EXE_LINKER_FLAGS_INIT /manifest:no)
set(CMAKE_SHARED_LINKER_FLAGS_INIT /manifest:no)
