#!/usr/bin/env bats
# The helpers of common.bash must fail when they should. These tests use `run`, so as not to depend on them.

load common

crash() {
	sh -c 'kill -KILL $$'
}

@test "fails takes one status only" {
	echo text >file
	run -0 fails grep other file
	run -0 fails -2 grep other absent
	run -1 fails true
	run -1 fails -2 false
	run -1 fails grep other absent
	run -1 fails no-such-command
	run -1 fails timeout 0.01 sleep 60
	run -1 fails crash
	contains "$output" "expected status 1, but got 137, from: crash"
}

@test "the right output does not make up for the wrong status" {
	run -0 fails_saying cause sh -c 'echo cause >&2; exit 1'
	run -0 fails_saying cause -2 sh -c 'echo cause; exit 2'
	run -1 fails_saying cause echo cause
	run -1 fails_saying cause false

	broken_pipeline() { crash | sort; }
	run -0 prints_nothing true
	run -1 prints_nothing echo text
	run -137 prints_nothing crash
	run -137 prints_nothing broken_pipeline

	run -0 never_prints secret echo text
	run -1 never_prints secret printf 'a\0secret'
	run -1 never_prints '[' echo text
	run -137 never_prints secret crash
}

@test "a mount that has died does not pass for one that has let go of a file" {
	mount_sesfs
	local pid
	pid=$(daemon_pid)
	run -0 is_absent "$MNT/all/nothing"
	run -1 is_absent "$MNT/all"
	run -1 holds_open "$pid" '*/nothing'
	kill -KILL "$pid"
	eventually fails stat -f "$MNT"
	run -1 is_absent "$MNT/all/other"
	eventually fails -2 holds_open "$pid" '*/nothing'
}

@test "a sanitizer's report passes for no ordinary failure, and fails the test even if the status is lost" {
	local fault
	fails misbehave
	clean_up
	grep -q 'SESFS_SANITIZE.*=address,undefined' "$SESFS_BUILD/CMakeCache.txt" || return 0
	for fault in leak overflow double-free; do
		run -1 fails misbehave "$fault"
		run -1 clean_up
		contains "$output" misbehave.c
		rm "$BATS_TEST_TMPDIR"/sanitizer*
	done
}
