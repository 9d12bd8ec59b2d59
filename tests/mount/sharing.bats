#!/usr/bin/env bats
# Slices that are made to be shared, `sesfs secrets`, and what `export` and `sync` say of secrets.

load common
load credentials

@test "no byte of a redacted slice has a piece of any kind of credential, or the home directory" {
	plant
	mount_sesfs
	for ending in md jsonl html; do
		for spec in 1- brief chat; do
			shows_all slices "$spec.$ending"
			shows_none slices "$spec,redacted.$ending"
			fails grep -F "$HOME" "$BATS_TEST_TMPDIR/printed"
		done
	done
	slices redacted.jsonl | gojq -r .id >masked
	slices 1-.jsonl | gojq -r .id | diff - masked
	is_absent "$STORE/sessions"
}

slices() {
	local dir
	for dir in "$MNT"/all/* "$MNT"/subagents/*; do
		cat "$dir/slices/$1" || return
	done
}

export_masked() {
	sesfs export "$1" --format "$format" --redact --cwd "$BATS_TEST_TMPDIR" --to "out/$format" 2>&1
}

everything_in() {
	find "$1" -print -type f -exec cat {} \;
}

@test "nor has a masked export in any format, and an agent's still has every call and result" {
	plant
	for format in markdown html openai anthropic claude-code codex pi gemini-cli opencode copilot-cli qwen-code vibe tars nanocoder logician; do
		shows_none each_session export_masked
		shows_none everything_in "out/$format"
	done
	cat out/markdown/attachments/* | grep -F 'Attached: [redacted:github-token]'
	sesfs cat "$SESSION/messages.jsonl" | gojq -c '.tool_calls[]?.id, .tool_call_id | values' >plain
	path=$(sesfs export "$SESSION" --format claude-code --redact)
	sesfs cat "$(basename "$path" .jsonl)/messages.jsonl" | gojq -c '.tool_calls[]?.id, .tool_call_id | values' | diff - plain
}

@test "secrets names each kind and a path that leads to it, but no value" {
	plant
	shows_none sesfs secrets
	shows_none sesfs secrets --json
	equal "$(sesfs secrets --json | gojq -r 'map(select(.n == 1) | .kind) | unique[]')" "$(cut -d' ' -f2 "$PLANTED")"
	run -0 --separate-stderr sesfs secrets "$SESSION"
	# shellcheck disable=SC2154 # run sets it
	contains "$stderr" "1 secret in 2 of 2 sessions"
	read -r kind hint path < <(grep -m1 slices/ <<<"$output")
	equal "$kind $hint" "github-token ghp_…"
	sesfs cat "$path" | grep -F "$TOKEN"
}

@test "a plain export and a sync say how many secrets they carry" {
	claude_session abcd "hello" "Set PASSWORD=hunter22 and PASSWORD=hunter23" "PASSWORD=hunter22"
	run -0 sesfs export abcd --format markdown
	contains "$output" "this holds 2 secrets"
	run -0 sesfs export abcd/slices/1.md --format markdown
	fails contains "$output" secret
	git init -q --bare remote.git
	sesfs keep abcd
	run -0 sesfs sync "$HOME/remote.git"
	contains "$output" "the sessions sent hold 2 secrets"
}

@test "a slice, a message and a chat export as just that" {
	claude_session abcd public PRIVATE
	plant
	mount_sesfs
	for path in slices/1.md slices/1.html slices/user.jsonl messages/00001-user.md; do
		run -0 sesfs export "$MNT/by-id/abcd/$path" --format markdown
		equal "$output" "$(cat "$MNT/by-id/abcd/slices/1.md")"
	done
	run -0 --separate-stderr sesfs export "$MNT/chat/x-${SESSION:0:8}.md" --format markdown
	contains "$output" Using
	fails contains "$output" '[call]'
}

@test "a brief's links lead to its attachments and subagents" {
	plant
	mount_sesfs
	for brief in slices/brief.md branches/main/slices/brief,redacted.md; do
		cd "$MNT/by-id/$SESSION/${brief%/*}"
		link=$(grep -oP '\[subagent\]\(\K[^)]+' "${brief##*/}")
		grep -E "ghp_|github-token" "$link"
	done
	grep Attached "$(grep -oP '\]\(\Kattachments/[^)]+' brief.md)"
}
