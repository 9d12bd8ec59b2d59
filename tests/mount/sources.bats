#!/usr/bin/env bats
# Where a reader's bytes can come from, and which reader gets them.

load common

contents() {
	sesfs cat "$@" | jq -sj 'map(.content) | join("|")'
}

@test "a zip of an agent's directory is a source, which can be kept and is never unpacked" {
	claude_session aaaa one two
	mkdir -p .claude/projects/-srv-demo/aaaa/tool-results
	echo long >.claude/projects/-srv-demo/aaaa/tool-results/t.txt
	zip -qr backup.zip .claude
	mv .claude was
	strace -f -qq -o calls -e trace=mkdir,mkdirat,openat -E "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" \
		sesfs keep aaaa --source claude-code=backup.zip
	contains "$(cat calls)" backup.zip
	run -1 grep -E '(mkdir.*projects|aaaa\.jsonl)' calls
	rm backup.zip
	rm -r .cache
	strace -f -qq -o calls -e trace=mkdir,mkdirat,openat -E "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" sesfs cat aaaa >shown
	contains "$(cat shown)" two
	run -1 grep -E '(mkdir.*projects|aaaa\.jsonl)' calls
	sesfs keep aaaa --restore back
	diff -r was back
}

@test "a mount follows a zip that is replaced" {
	claude_session aaaa one two
	mkdir zips
	zip -qr zips/backup.zip .claude
	ln -s zips/backup.zip link.zip
	mount_sesfs --no-discover --source claude-code=link.zip
	equal "$(said "$MNT/by-id/aaaa")" "one|two"
	claude_session bbbb three
	zip -qr zips/backup.zip .claude
	eventually test -e "$MNT/by-id/bbbb"
	equal "$(said "$MNT/by-id/bbbb")" three
}

@test "the latest session in a zip goes by its messages, and import points to --source" {
	claude_session aaaa one two
	claude_session bbbb one "$(seq 20000)" three
	touch -d 2001-01-01 "$(claude_file bbbb)"
	zip -qr backup.zip .claude
	rm -r .claude
	equal "$(sesfs cat last/meta.json --source claude-code=backup.zip | jq -r .id)" bbbb
	run -1 sesfs import backup.zip
	contains "$output" --source
}

@test "a session in a zip is resumed from a new file in the agent's own directory" {
	claude_session aaaa one two
	zip -qr backup.zip .claude
	rm -r .claude
	sesfs resume aaaa --print --cwd "$HOME" --source claude-code=backup.zip >plan
	contains "$(cat plan)" "claude --resume"
	contains "$(cat .claude/projects/*/*.jsonl)" two
}

@test "an import that two formats fit asks which, and either answer is followed" {
	cat >in.jsonl <<-'END'
		{"role":"user","content":"hi","timestamp":"2026-03-01T10:00:00Z"}
		{"role":"assistant","content":"ho","reasoning":"hm","timestamp":"2026-03-01T10:00:01Z"}
	END
	run -1 sesfs import in.jsonl
	contains "$output" "--format tars or --format jsonl"
	is_absent "$STORE/sessions"
	equal "$(sesfs cat "$(sesfs import in.jsonl --format jsonl)/messages.jsonl" | jq -j '.reasoning // ""')" hm
	equal "$(sesfs cat "$(sesfs import in.jsonl --format tars)/meta.json" | jq -r .agent)" tars
	run -2 sesfs import in.jsonl --format vlinder
	contains "$output" "logician, "
	contains "$output" ", jsonl, markdown"
}

@test "an import that bears the marks of two agents asks which" {
	echo '{"role":"user","content":"hi","message_id":"m","timestamp":"2026-03-01T10:00:00Z"}' >in.jsonl
	run -1 sesfs import in.jsonl
	contains "$output" "--format vibe"
	contains "$output" "--format tars"
}

@test "bytes that are not UTF-8 are shown as U+FFFD, and errors.log names the line" {
	claude_session aaaa one PLACE
	LC_ALL=C sed -i 's/PLACE/a\xcf\xf0z/' "$(claude_file aaaa)"
	equal "$(contents aaaa/messages.jsonl)" $'one|a\xef\xbf\xbd\xef\xbf\xbdz'
	contains "$(sesfs cat errors.log)" "aaaa.jsonl: line 2: bytes that are not UTF-8"
}

@test "status leads with the agents that it found, and names the rest in a few lines" {
	claude_session aaaa "count pears"
	contains "$(sesfs status | sed -n 5p)" "$HOME/.claude: 1 session"
	contains "$(sesfs status)" " codex pi "
	[ "$(sesfs status | wc -l)" -le 16 ]
	contains "$(sesfs status --all)" "$HOME/.codex: not there"
}

@test "Claude Code's relatives are agents of their own" {
	local desktop=.config/Claude/local-agent-mode-sessions/org/space/local_1
	claude_session aaaa "count pears"
	mkdir -p "$desktop"
	mv .claude "$desktop"
	echo '{"email":"DECOY"}' >"$desktop.json"
	claude_session bbbb "count plums"
	mv .claude .openclaude
	equal "$(sesfs list --json | jq -r 'map("\(.id) \(.agent)") | sort | join(" ")')" "aaaa claude-desktop bbbb openclaude"
	contains "$(sesfs resume bbbb --print)" "openclaude --resume bbbb"
	sesfs keep --all
	rm -r "$desktop"
	contains "$(sesfs cat aaaa)" pears
	fails grep -r DECOY "$STORE" .cache
}

@test "a file of a later agent is not taken for that of the one it resembles" {
	echo '{"uuid":"u","sessionId":"q","type":"user","cwd":"/srv/x","message":{"role":"user","parts":[{"text":"count pears"}]}}' >in.jsonl
	equal "$(sesfs cat "$(sesfs import in.jsonl)/meta.json" | jq -r .agent)" qwen-code
}
