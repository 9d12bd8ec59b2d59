#!/usr/bin/env bats
# What `cmake --install` and `cpack` make.

load common

@test "an installed sesfs has a valid unit, and mounts through its mount helper" {
	cmake --install "$SESFS_BUILD" --prefix "$HOME/prefix"
	mkdir runtime
	XDG_RUNTIME_DIR=$HOME/runtime MANPATH=$HOME/prefix/share/man systemd-analyze --user verify prefix/share/systemd/user/sesfs.service
	need_fuse
	claude_session s1 one
	mv .claude elsewhere
	run -1 prefix/sbin/mount.sesfs sesfs "$MNT" -o rw,bogus
	contains "$output" 'no option "bogus"'
	timeout 60 prefix/sbin/mount.sesfs "$HOME/store" "$MNT" -n -o "ro,noauto,nofail,noexec,source=claude-code=$HOME/elsewhere" 3>&-
	equal "$(jq -c '[.store, .read_only, .sessions]' "$MNT/status.json")" "[\"$HOME/store\",true,1]"
	contains "$(findmnt -no OPTIONS "$MNT")" noexec
}

@test "the package depends on what the program needs, and holds what a user expects" {
	cpack --config "$SESFS_BUILD/CPackConfig.cmake" -B package
	local depends files part
	depends=$(dpkg-deb --field package/*.deb Depends)
	files=$(dpkg-deb --contents package/*.deb)
	for part in "fuse3," " git," openssh-client libarchive13 libfuse3 libjson-c libsqlite3 libzstd; do
		contains "$depends" "$part"
	done
	for part in bin/sesfs sbin/mount.sesfs lib/systemd/user/sesfs.service share/man/man1/sesfs.1 share/man/man5/sesfs.5 \
		share/bash-completion/completions/sesfs share/zsh/vendor-completions/_sesfs share/doc/sesfs/docs/journal.md share/sesfs/skill/SKILL.md; do
		contains "$files" "./usr/$part"
	done
	contains "$(dpkg-deb --fsys-tarfile package/*.deb | tar -xO ./usr/lib/systemd/user/sesfs.service)" '"/usr/bin/sesfs" mount'
}
