#!/usr/bin/env bats
# Mounting, and the tree as ordinary tools see it.

load common

@test "a user with no history is shown how to make a first session, and that works" {
	need_fuse
	run mount_sesfs
	equal "$status" 0
	contains "$output" "mkdir all/first"
	cd "$MNT"
	mkdir all/first
	echo 'Hello' >>all/first/transcript.md
	equal "$(said latest)" Hello
}
