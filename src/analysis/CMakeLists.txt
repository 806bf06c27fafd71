find_package(PkgConfig REQUIRED)
pkg_check_modules(nlopt REQUIRED IMPORTED_TARGET GLOBAL nlopt)
tilewright_part(analysis PkgConfig::nlopt)
tilewright_compile_together(tilewright_analysis 8)
