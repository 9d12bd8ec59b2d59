#!/usr/bin/env bats
# The question that a first mount asks at a terminal.

load common

SETTINGS=.config/sesfs/config.json

# answering KEYS [OPTION...]: mounts at a terminal.
answering() {
	need_fuse
	printf %b "$1" | timeout 60 script -qec "sesfs mount ${*:2}" /dev/null 3>&-
}

is_kept() {
	equal "$(gojq .kept "$MNT/by-id/$1/meta.json")" true
}

@test "a yes keeps this session and later ones, and is not asked for again" {
	claude_session s1 hello
	truncate -s 12000000 "$(claude_file s1)"
	mkdir -p "${SETTINGS%/*}"
	echo '{"cache": {"max_mib": 500}}' >dotfile
	ln -s "$HOME/dotfile" "$SETTINGS"
	run -0 answering 'y\n'
	contains "$output" "Claude Code deletes sessions"
	contains "$output" "about 3 MB"
	equal "$(gojq -c . dotfile)" '{"cache":{"max_mib":500},"keep":true}'
	eventually is_kept s1
	sesfs unmount
	rm -r .cache
	claude_session s2 again
	never_prints "Keep them" answering ''
	eventually is_kept s2
}

@test "a no is remembered too, and the end of input is no answer" {
	claude_session s1 hello
	contains "$(answering '\004')" "Keep them?"
	is_absent "$SETTINGS"
	sesfs unmount
	contains "$(answering '\n')" "Keep them?"
	sesfs unmount
	never_prints "Keep them" answering ''
	equal "$(gojq .keep "$SETTINGS")" false
	is_absent "$STORE/sessions/s1"
}

@test "nothing is asked without a terminal, without such history, or of a mount that has its answer" {
	never_prints "Keep them" answering ''
	sesfs unmount
	claude_session s1 hello
	local option
	for option in --read-only --keep; do
		never_prints "Keep them" answering '' "$option"
		sesfs unmount
	done
	echo y | mount_sesfs
	is_absent "$SETTINGS"
}
