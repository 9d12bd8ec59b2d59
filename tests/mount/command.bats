#!/usr/bin/env bats
# The command without a mount, and its habits.

load common

setup() {
	scratch_home
	claude_session 5e551011-0000-4000-8000-000000000001 "older question" answer
	claude_session 77770000-0000-4000-8000-000000000002 $'newer \033[31mquestion' answer more
}

commands() {
	sesfs --complete ""
}

@test "ls, cat, append and fork take any way of naming a session" {
	local name=2026-03-04-older-question-5e551011
	for path in "all/$name" "$name" 5e55 by-id/5e55 recent/2; do
		equal "$(sesfs cat "$path/messages/00002-assistant.md")" answer
	done
	equal "$(sesfs fork 5e55/@1 idea)" "all/$name/branches/idea"
	sesfs append 5e55/branches/idea --role assistant "## user"
	echo '{"role":"user","content":"last"}' | sesfs append 5e55/branches/idea/messages.jsonl
	equal "$(sesfs cat last/branches/idea/messages.jsonl | jq -r .content | paste -sd'|')" "older question|## user|last"
	equal "$(sesfs ls last/branches | paste -sd' ')" "main idea"
}

@test "a real path means what its mount shows, whatever that was mounted with" {
	mv .claude elsewhere
	mount_sesfs --store other-store --source claude-code=elsewhere/projects
	cd "$MNT/by-id/5e55"
	sesfs append . added
	equal "$(said .)" "older question|answer|added"
	is_absent "$STORE"
}

@test "list sorts, filters and limits, and a session keeps its number" {
	[[ $(sesfs list | head -n 1) =~ ^\ +1\ +newer\ ␛\[31mquestion\ +3\ +claude-code\ +demo-1\ +[0-9]+\ [a-z]+\ ago\ +demo\ +2026-03-04-newer-31mquestion-[0-9a-f]{8}$ ]]
	numbers() { sesfs list --json "$@" | jq -c 'map(.number)'; }
	equal "$(numbers) $(numbers --reverse) $(numbers --sort title) $(numbers -n 1)" "[1,2] [2,1] [1,2] [1]"
	equal "$(numbers --limit 0)" "[1,2]"
	equal "$(numbers OLDER) $(numbers --agent codex) $(numbers --project demo)" "[2] [] [1,2]"
}

@test "a mistake in the command line exits 2 and suggests, and a failure exits 1" {
	expect() {
		local code=$1 text=$2
		shift 2
		run "-$code" sesfs "$@"
		contains "$output" "$text"
	}
	expect 2 'did you mean "list"' lsit
	expect 2 'did you mean --json' list --jsno
	expect 2 'usage: sesfs fork PATH NAME' fork last
	expect 2 'there are claude-code, ' list --source claude=x
	expect 2 'the command comes first' --store x list
	expect 2 'takes updated, created, messages, title or name' list --sort size
	expect 0 'no format is called "claude"' list --agent claude
	expect 2 'takes a whole number' list --limit ten
	expect 1 'there is no session "nobody"' cat nobody
	expect 1 'no such slice' cat last/slices/x.md
	expect 1 'cannot be all digits' fork last 12
	expect 1 'not mounted' unmount
	expect 0 'sesfs 0.' --version
}

@test "every command has help with an example, and is in the manual page" {
	local page
	page=$(MANWIDTH=200 man --warnings -l "$SESFS_BUILD/sesfs.1" 2>warnings)
	man --warnings -l "$BATS_TEST_DIRNAME/../../docs/sesfs.5" 2>>warnings >/dev/null
	prints_nothing cat warnings
	[ "$(commands | wc -l)" -ge 8 ]
	for command in $(commands); do
		contains "$(sesfs "$command" --help | sed -n '/^Example:/,$p')" "sesfs $command"
		contains "$page" "sesfs $command"
	done
}

@test "colour is for terminals that want it, and a closed pipe is no error" {
	on_terminal() { script -qec "$1" /dev/null </dev/null; }
	contains "$(on_terminal "sesfs list")" $'\033[2m'
	never_prints $'\033' on_terminal "NO_COLOR=1 sesfs list"
	never_prints $'\033' sesfs list
	seq 100000 | sesfs append last
	{ sesfs cat last 2>errors || echo failed >errors; } | head -c 1 >/dev/null
	prints_nothing cat errors
}

@test "a result that cannot be written fails the command" {
	local command
	for command in list "ls last" "cat last" "search answer" status stats "plans --json" "keep --all" \
		"fork last idea" "merge last/branches/idea" "compact last --clear" history \
		"export last --format markdown" "resume last --print"; do
		fails_saying "cannot write the result: No space left" sh -c "sesfs $command >/dev/full"
	done
	# Output that goes line by line leaves nothing for the last flush to fail on.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0
	for command in "keep --all" "fork last other" "merge last/branches/other" "compact last --clear"; do
		fails_saying "cannot write the result: No space left" sh -c "stdbuf -oL sesfs $command >/dev/full"
	done
}

@test "a --cwd that is missing is named, whichever agent's directory is looked for" {
	fails_saying "--cwd $HOME/gone: no such directory" sesfs export last --format pi --cwd ~/gone
	fails_saying "--cwd $HOME/gone: no such directory" sesfs resume last --in pi --print --cwd ~/gone
}
