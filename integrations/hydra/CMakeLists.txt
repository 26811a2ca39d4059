# cmake -S integrations/hydra -B build -DUSD_ROOT=/where/the/host/keeps/usd && cmake --build build
# The plug-in is then build/walla, which goes in PXR_PLUGINPATH_NAME.
cmake_minimum_required(VERSION 3.20)
project(WallaHydra CXX)

set(USD_ROOT "" CACHE PATH "The host's own USD: the folder above its include and lib, or Houdini's HFS")
set(WALLA_LIBRARY "" CACHE FILEPATH "Walla's C library, if it is built already")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release)
endif()
get_filename_component(WALLA_ROOT "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)

# Hosts seldom ship USD's own CMake files, and each names its libraries in its own way.
find_path(USD_INCLUDE pxr/imaging/hdGp/generativeProcedural.h
    PATHS "${USD_ROOT}" PATH_SUFFIXES include toolkit/include NO_DEFAULT_PATH)
if(NOT USD_INCLUDE)
    message(FATAL_ERROR "USD_ROOT is \"${USD_ROOT}\", which has no include/pxr/imaging/hdGp. Set it to the host's USD.")
endif()
add_library(host_usd INTERFACE)
set(USD_FOLDERS PATHS "${USD_ROOT}" PATH_SUFFIXES lib lib64 dsolib custom/houdini/dsolib ../Libraries NO_DEFAULT_PATH)
foreach(name hdGp hd hf pxOsd cameraUtil sdf vt gf tf)
    find_library(USD_${name} NAMES usd_${name} pxr_${name} libpxr_${name} usd_ms ${name} ${USD_FOLDERS} REQUIRED)
    target_link_libraries(host_usd INTERFACE "${USD_${name}}")
endforeach()
# A USD that has Python bindings mentions them in its headers.
foreach(name usd_python pxr_python usd_boost pxr_boost tbb)
    find_library(USD_${name} ${name} ${USD_FOLDERS})
    if(USD_${name})
        target_link_libraries(host_usd INTERFACE "${USD_${name}}")
    endif()
endforeach()
file(GLOB PYTHON_INCLUDE "${USD_INCLUDE}/python3*")
if(NOT PYTHON_INCLUDE)
    find_package(Python3 COMPONENTS Development.Module)
    set(PYTHON_INCLUDE ${Python3_INCLUDE_DIRS})
endif()
target_include_directories(host_usd SYSTEM INTERFACE "${USD_INCLUDE}" ${PYTHON_INCLUDE})
target_compile_features(host_usd INTERFACE cxx_std_17)

set(PLUGIN "${CMAKE_CURRENT_BINARY_DIR}/walla")
if(NOT WALLA_LIBRARY)
    set(CARGO_FOLDER "${CMAKE_BINARY_DIR}/cargo")
    set(WALLA_LIBRARY "${CARGO_FOLDER}/release/${CMAKE_SHARED_LIBRARY_PREFIX}walla_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
    add_custom_target(cargo_build COMMAND cargo build --release --locked -p walla-capi --target-dir "${CARGO_FOLDER}"
        WORKING_DIRECTORY "${WALLA_ROOT}" BYPRODUCTS "${WALLA_LIBRARY}" USES_TERMINAL)
endif()
get_filename_component(WALLA_FOLDER "${WALLA_LIBRARY}" DIRECTORY)

add_library(wallaHydra MODULE agent.cpp procedural.cpp settings.cpp)
target_include_directories(wallaHydra PRIVATE "${WALLA_ROOT}/crates/capi/include")
target_link_directories(wallaHydra PRIVATE "${WALLA_FOLDER}")
target_link_libraries(wallaHydra PRIVATE host_usd walla_c$<$<PLATFORM_ID:Windows>:.dll.lib>)
target_compile_options(wallaHydra PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra -Wno-deprecated>)
# Walla's library lies beside the plug-in, so the folder can be moved.
get_filename_component(USD_FOLDER "${USD_hdGp}" DIRECTORY)
set_target_properties(wallaHydra PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "$<1:${PLUGIN}>"
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>;${USD_FOLDER}")
if(TARGET cargo_build)
    add_dependencies(wallaHydra cargo_build)
endif()
add_custom_command(TARGET wallaHydra POST_BUILD COMMAND "${CMAKE_COMMAND}" -E copy "${WALLA_LIBRARY}" "${PLUGIN}")
configure_file(plugInfo.json "${PLUGIN}/plugInfo.json" @ONLY)
