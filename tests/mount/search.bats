#!/usr/bin/env bats
# Search, stats and the cache, from the shell and under a running mount.

load common

is_indexed() {
	jq -e --argjson total "$1" '.index.complete and .index.total == $total' "$MNT/status.json"
}

# How often the mount's threads have been woken.
wake_ups() {
	cat "/proc/$1"/task/*/status | awk '/^voluntary_ctxt_switches/ { sum += $2 } END { print sum }'
}

is_asleep() {
	local before
	before=$(wake_ups "$1")
	sleep 2.5
	[ "$(wake_ups "$1")" = "$before" ]
}

@test "the command prints paths that cat takes, with or without JSON" {
	claude_session a "Why?" "Connection refused by the server" "refused connection"
	run sesfs search '"connection refused"'
	equal "$(cut -f2 <<<"$output")" "Connection refused by the server"
	equal "$(sesfs cat "$(cut -f1 <<<"$output")")" "Connection refused by the server"
	equal "$(sesfs search --json refused -server | jq -c 'map([.n, .role, .session_id])')" '[[3,"user","a"]]'
	equal "$(sesfs search --json 'connection refused' | jq length)" 2
	equal "$(sesfs search --json 'connection refused' project:demo | jq length)" 1
	equal "$(sesfs search --json --limit 1 refused 2>/dev/null | jq length)" 1
	equal "$(sesfs search --json absent 2>/dev/null | jq -c .)" '[]'
	contains "$(sesfs search '???' 2>&1)" "no word"
	contains "$(sesfs index --rebuild 2>&1)" "1 session is indexed"
	equal "$(find .cache/sesfs -perm /077)" ""
}

@test "a terminal gets colour and bars, and a pipe neither" {
	claude_session a "Why?" "Because"
	contains "$(script -qec 'stty cols 100; sesfs search because' /dev/null)" $'\e[31mBecause\e[0m'
	contains "$(script -qec 'stty cols 100; sesfs stats' /dev/null)" "████"
	fails grep -e $'\e' -e █ <(sesfs stats && sesfs search because)
	equal "$(sesfs stats --json | jq -c '[.total.total_tokens, .by_model[0].model]')" '[12,"demo-1"]'
	run sesfs stats --by colour
	equal "$status" 2
}

@test "the mount indexes by itself, finds a write at once, and then sleeps" {
	claude_session a "Why?" "Connection refused"
	mount_sesfs
	eventually is_indexed 1
	equal "$(cat "$MNT/search/connection refused"/*)" "Connection refused"
	equal "$(names "$MNT/search/walrus")" ""
	new_session mine "a walrus"
	equal "$(names "$MNT/search/walrus")" 01-mine-1.md
	claude_session b "another walrus"
	eventually is_indexed 3
	equal "$(sesfs search walrus | wc -l)" 2

	local pid
	pid=$(daemon_pid)
	is_asleep "$pid" || is_asleep "$pid" || is_asleep "$pid" || is_asleep "$pid" || is_asleep "$pid"
}

@test "tools that walk the mount are not led into search" {
	claude_session a "Why?" "Connection refused"
	mount_sesfs
	equal "$(cat "$MNT"/search/refused/*)" "Connection refused"
	equal "$(timeout 30 grep -rlx 'Connection refused' "$MNT" | wc -l)" 1
	equal "$(timeout 30 rg -lx 'Connection refused' "$MNT" 2>&1 | wc -l)" 1
	equal "$(timeout 30 find -L "$MNT/search")" "$MNT/search"
	fails timeout 30 rm -rf "$MNT/search" "$MNT/search/refused"
	equal "$(said "$MNT/by-id/a")" "Why?|Connection refused"
}

@test "the cache can be removed or overwritten under a running mount" {
	claude_session a "Why?" "Connection refused"
	mount_sesfs
	eventually is_indexed 1
	find .cache/sesfs -type f -exec shred -n1 {} +
	equal "$(said "$MNT/by-id/a")" "Why?|Connection refused"
	equal "$(cat "$MNT"/search/refused/*)" "Connection refused"
	mv .cache/sesfs gone && rm -rf gone # rm alone could race the indexer
	claude_say a m3 m2 user "Try again"
	eventually grep -q "Try again" "$MNT/by-id/a/transcript.md"
	equal "$(cat "$MNT"/search/again/*)" "Try again"
	equal "$(cat "$MNT"/search/refused/*)" "Connection refused"
}
