# usage: cmake -DFILES=LIST -DOUTPUT=FILE -P source_digest.cmake
# Writes the C file that defines sfs_source_digest, from the names and contents of FILES.
foreach(file IN LISTS FILES)
  file(SHA256 ${file} content)
  string(SHA256 digest "${digest} ${file} ${content}")
endforeach()
file(WRITE ${OUTPUT} "const char sfs_source_digest[] = \"${digest}\";\n")
