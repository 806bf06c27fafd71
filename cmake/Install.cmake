# What `make install` and `make package` deliver. Nothing installed names its prefix, so the tree
# can be moved. The CUDA module is a component of its own, and the rest never depends on it.

include(CMakePackageConfigHelpers)
include(cmake/Planner.cmake)

set(doc_folder ${CMAKE_INSTALL_DATADIR}/doc/tilewright)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tilewright)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

# The C interfaces are the vendor's and stay put; the C++ one may change in each minor release.
set_target_properties(ops_blas ascendcl PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(tilewright PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS tilewright ops_blas ascendcl tilewright_planner EXPORT Tilewright
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set_target_properties(tilewright_cli PROPERTIES EXPORT_NAME program)
install(TARGETS tilewright_cli EXPORT Tilewright)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs/ examples DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
if(TARGET tilewright_cuda)
  install(TARGETS tilewright_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda)
endif()

install(EXPORT Tilewright NAMESPACE Tilewright:: FILE TilewrightConfig.cmake
        DESTINATION ${cmake_folder})
write_basic_package_version_file(TilewrightConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TilewrightConfigVersion.cmake DESTINATION ${cmake_folder})

function(install_pkgconfig name description libraries)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_folder})
endfunction()

install_pkgconfig(tilewright "Tilewright's C++23 interface" -ltilewright)
install_pkgconfig(ops_blas "Tilewright's aclblas and ACL runtime calls" "-lops_blas -lascendcl")
install_pkgconfig(ascendcl "Tilewright's ACL runtime calls" -lascendcl)
list(JOIN planner_needs " " planner_flags)
install_pkgconfig(tilewright-planner "Tilewright's planner, for an operator's host code"
                  "-ltilewright_planner ${planner_flags}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tilewright)
set(CPACK_PACKAGE_CONTACT "Tilewright maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tilewright-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME tilewright)
# dpkg cannot work this out if GCC did not come from a package.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libstdc++6 (>= 16)")
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The program, the aclblas and C++ libraries, and their headers.")
# NVIDIA's libraries come from several vendors' packages under different names, or from none.
set(CPACK_DEBIAN_CUDA_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "tilewright (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The module that runs the operators on NVIDIA GPUs.")
include(CPack)
