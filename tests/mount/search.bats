#!/usr/bin/env bats
# Search, stats and the cache, from the shell and under a running mount.

load common

is_indexed() {
	jq -e --argjson total "$1" '.index.complete and .index.total == $total' "$MNT/status.json"
}

@test "the command prints paths that cat takes, with or without JSON" {
	claude_session a "Why?" "Connection refused by the server" "refused connection"
	run -0 sesfs search '"connection refused"'
	equal "$(cut -f2 <<<"$output")" "Connection refused by the server"
	equal "$(sesfs cat "$(cut -f1 <<<"$output")")" "Connection refused by the server"
	equal "$(sesfs search --json refused -server | jq -c 'map([.n, .role, .session_id])')" '[[3,"user","a"]]'
	equal "$(sesfs search --json 'connection refused' | jq length)" 2
	equal "$(sesfs search --json 'connection refused' project:demo | jq length)" 1
	equal "$(sesfs search --json --limit 1 refused 2>/dev/null | jq length)" 1
	equal "$(sesfs search --json absent 2>/dev/null | jq -c .)" '[]'
	run -0 sesfs search '???'
	contains "$output" "no word"
	contains "$(sesfs index --rebuild 2>&1)" "1 session is indexed"
	prints_nothing find .cache/sesfs -perm /077
}

@test "a terminal gets colour and bars, and a pipe neither" {
	claude_session a "Why?" "Because"
	contains "$(script -qec 'stty cols 100; sesfs search because' /dev/null)" $'\e[31mBecause\e[0m'
	contains "$(script -qec 'stty cols 100; sesfs stats' /dev/null)" "████"
	never_prints $'\e\\|█' sesfs stats
	never_prints $'\e' sesfs search because
	equal "$(sesfs stats --json | jq -c '[.total.total_tokens, .by_model[0].model]')" '[12,"demo-1"]'
	run -2 sesfs stats --by colour
}

@test "the mount indexes by itself, finds a write at once, and then sleeps" {
	claude_session a "Why?" "Connection refused"
	mount_sesfs
	eventually is_indexed 1
	equal "$(cat "$MNT/search/connection refused"/*)" "Connection refused"
	prints_nothing names "$MNT/search/walrus"
	new_session mine "a walrus"
	equal "$(names "$MNT/search/walrus")" 01-mine-1.md
	claude_session b "another walrus"
	eventually is_indexed 3
	equal "$(sesfs search walrus | wc -l)" 2

	local pid
	pid=$(daemon_pid)
	for _ in {1..20}; do # what the start left to do can fall in the first few
		if sleeps_for 2.5 "$pid"; then return; fi
	done
	false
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
