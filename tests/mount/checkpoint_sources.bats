#!/usr/bin/env bats
# Checkpoints and restores keep away from the agents' files.

load common
load checkpoints

files() {
	local path
	for path; do
		mkdir -p "$(dirname "$path")"
		echo text >"$path"
	done
}

@test "no agent's files are saved, be they in the usual places, configured, or switched off" {
	session_in talk "$HOME"
	files notes .local/share/other .claude.json .codex/history.jsonl .gemini/tmp/x .pi/agent/x \
		.local/share/{opencode,nanocoder/sessions}/x .nanocoder-sessions/x .vibe/logs/session/x \
		.tars/workspace/x .vlinder/conversations/x .logician/x deep/project/.logician/x \
		by-variable/sessions/x by-setting/sessions/x by-option/sessions/x .config/sesfs/config.json
	echo '{"sources": {"pi": "~/by-setting", "gemini-cli": false}}' >.config/sesfs/config.json
	export CODEX_HOME=$HOME/by-variable
	equal "$(saved talk --source tars=by-option 2>"$BATS_TEST_TMPDIR/said")" ".local/share/other notes"
	contains "$(cat "$BATS_TEST_TMPDIR/said")" "left out by-variable: it holds Codex's own files"

	unset CODEX_HOME
	run -0 sesfs restore talk --yes
	contains "$output" "is already as"
}

@test "a restore of the home directory rewinds and removes nothing of an agent's" {
	session_in talk "$HOME"
	echo old >notes
	sesfs checkpoint talk
	echo new >notes
	claude_say talk m2 m1 assistant later
	claude_session other one
	files .codex/sessions/x
	cp -a .claude .codex "$BATS_TEST_TMPDIR"
	sesfs restore talk --yes
	equal "$(cat notes)" old
	diff -r .claude "$BATS_TEST_TMPDIR/.claude"
	diff -r .codex "$BATS_TEST_TMPDIR/.codex"
}

@test "what symlinks lead an agent to is left out, and the symlinks stay" {
	session_in talk "$HOME"
	claude_session linked one
	files notes
	sesfs checkpoint talk
	mkdir dots
	mv .claude/projects dots/moved
	mv .claude dots/claude
	mv dots/moved/*/linked.jsonl single
	ln -s dots hop
	ln -s hop/claude .claude
	ln -s ../moved dots/claude/projects
	ln -s "$HOME/single" "$(claude_file linked)"
	run -0 sesfs restore talk --yes
	contains "$output" "is already as"
	equal "$(saved talk)" notes
}

@test "an agent's directory is refused, but not a project beside its sessions" {
	local dir
	for dir in .claude .claude/projects/-srv-demo .codex/sessions work/.logician; do
		mkdir -p "$dir"
		session_in "in${dir//\//-}" "$HOME/$dir"
		run -1 sesfs checkpoint "in${dir//\//-}"
		contains "$output" "$dir is neither saved nor restored: it holds"
	done
	files .codex/worktrees/1/main.c
	session_in talk "$HOME/.codex/worktrees/1"
	equal "$(saved talk)" main.c
}

@test "an earlier checkpoint's copy of agents' files is not restored" {
	local commit
	session_in talk "$HOME"
	claude_session deleted one
	files notes work/.logician/x
	commit=$(plant_checkpoint talk .)
	rm -r notes work "$(claude_file deleted)"
	claude_say talk m2 m1 assistant later
	claude_session new one
	cp -a .claude "$BATS_TEST_TMPDIR"
	run -0 sesfs restore talk --yes --checkpoint "$commit"
	contains "$output" "leaving .claude as it is"
	equal "$(cat notes)" text
	is_absent work
	diff -r .claude "$BATS_TEST_TMPDIR/.claude"
}

@test "purge names each checkpoint that holds agents' files, and no other" {
	local by_place by_name
	session_in first "$HOME"
	session_in second /moved/away
	claude_session doomed "a secret"
	by_name=$(plant_checkpoint second .)
	mv "$(claude_file doomed)" "$BATS_TEST_TMPDIR"
	echo "a secret" >.claude/history.jsonl
	by_place=$(plant_checkpoint first .)
	mv "$BATS_TEST_TMPDIR/doomed.jsonl" "$(claude_file doomed)"
	files notes
	sesfs checkpoint first
	run -0 sesfs purge doomed --yes
	contains "$output" "${by_name:0:12} of session second holds .claude/projects/-srv-demo/doomed.jsonl"
	contains "$output" "${by_place:0:12} of session first holds .claude"
	equal "$(grep -c '^  checkpoint' <<<"$output")" 2

	run -0 sesfs purge first second --yes
	fails grep '^  checkpoint' <<<"$output"
	never_prints secret git -C "$STORE/checkpoints.git" cat-file --batch-all-objects --batch
}
