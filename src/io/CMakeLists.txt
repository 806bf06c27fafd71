find_library(CSV_LIBRARY csv REQUIRED)
find_package(nlohmann_json REQUIRED)

tilewright_part(io ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
