# Only the parsers are compiled, with Clang. See `./dev fuzz`.
set(source ${PROJECT_SOURCE_DIR}/src)
file(GLOB parsers CONFIGURE_DEPENDS *.cc ${source}/rows/*.cc ${source}/store/*.cc)
list(FILTER parsers EXCLUDE REGEX "arrow_|catalog|feed_store")
foreach(file base/clock base/error base/hash base/pipeline base/resources base/text
    connectors/http/url connectors/odata/literals
    connectors/file/csv connectors/file/json_lines connectors/file/options connectors/file/parquet_text
    connectors/file/record_splitter connectors/file/sap_list connectors/file/snappy)
  list(APPEND parsers ${source}/${file}.cc)
endforeach()
add_executable(fuzz ${parsers})
target_include_directories(fuzz PRIVATE ${source})
target_include_directories(fuzz SYSTEM PRIVATE ${DEPENDENCY_HEADERS})
target_link_libraries(fuzz PRIVATE ${libraries})
