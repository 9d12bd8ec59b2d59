# What `cmake --install` and `cpack` put on a system.
include(GNUInstallDirs)

add_custom_command(
  OUTPUT sesfs.1
  COMMAND sesfs --manual > commands.roff
  COMMAND sed -e "/^@COMMANDS@/r commands.roff" -e "/^@COMMANDS@/d" ${PROJECT_SOURCE_DIR}/docs/sesfs.1.in > sesfs.1
  DEPENDS sesfs docs/sesfs.1.in
  VERBATIM)
add_custom_target(manual ALL DEPENDS sesfs.1)

install(TARGETS sesfs)
install(PROGRAMS mount-scripts/mount.sesfs TYPE SBIN)
install(FILES ${PROJECT_BINARY_DIR}/sesfs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES docs/sesfs.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md" PATTERN "*.png")
install(FILES mount-scripts/skill/SKILL.md DESTINATION ${CMAKE_INSTALL_DATADIR}/sesfs/skill)
install(FILES mount-scripts/completions/sesfs.bash RENAME sesfs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES mount-scripts/completions/sesfs.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# These two depend on the prefix, which is final only when installing. Debian's zsh looks in
# vendor-completions under /usr, and systemd in share/ but not lib/ under a home directory.
install(CODE "
  set(SESFS_PROGRAM \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/sesfs\")
  configure_file(\"${PROJECT_SOURCE_DIR}/mount-scripts/sesfs.service.in\"
                 \"${PROJECT_BINARY_DIR}/sesfs.service\" @ONLY)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set(units lib/systemd/user)
    set(zsh share/zsh/vendor-completions)
  else()
    set(units share/systemd/user)
    set(zsh share/zsh/site-functions)
  endif()
  file(INSTALL \"${PROJECT_BINARY_DIR}/sesfs.service\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/\${units}\")
  file(INSTALL \"${PROJECT_SOURCE_DIR}/mount-scripts/completions/_sesfs\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/\${zsh}\")
")

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sesfs authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A FUSE filesystem over the histories of AI agents. Sessions, branches and\nslices are files; writes are appends and forks in an append-only journal.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fuse3, git, openssh-client, ca-certificates, libarchive13t64 | libarchive13")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
