#!/usr/bin/env bats
# Kept copies only ever grow. tests/unit/machines.c plays random histories of the same.

load common
load agents
load remotes

FIXTURE=$BATS_TEST_DIRNAME/../fixtures/two-machines

sync_all() {
	local machine
	mkdir -p "$BATS_TEST_TMPDIR/remote"
	for machine; do
		on "$machine" sesfs sync "$BATS_TEST_TMPDIR/remote" >/dev/null 2>&1
	done
}

# paths MACHINE ID: each branch with its messages. The digits of kept-XXXXXX are left out.
paths() {
	local branch
	for branch in $(on "$1" sesfs ls "$2/branches" | tr -d /); do
		echo "${branch/kept-*/kept}: $(heard "$1" "$2" "$branch")"
	done | sort | paste -sd';'
}

part_ways() {
	on a claude_session abcd shared
	on b claude_session abcd shared
	on a sesfs keep abcd
	sync_all a b
	on a claude_say abcd a1 m1 assistant a1
	on b claude_say abcd b1 m1 assistant b1
	on b claude_say abcd b2 b1 user b2
	sync_all a b a
}

# claude_block ID UUID PARENT TEXT TOKENS: one line of a reply that Claude Code is still writing.
claude_block() {
	jq -cn --arg uuid "$2" --arg parent "$3" --arg text "$4" --argjson tokens "$5" '
		{type: "assistant", uuid: $uuid, parentUuid: $parent, timestamp: "2026-03-04T06:00:00Z",
		 message: {id: "reply", role: "assistant", model: "demo-1", content: [{type: "text", text: $text}],
			usage: {input_tokens: 1, output_tokens: $tokens}}}' >>"$(claude_file "$1")"
}

output_tokens() {
	sesfs stats --json | jq '.total | .. | .output_tokens? // empty'
}

@test "two agents that go on with one session each see the other's path grow, on one branch" {
	part_ways
	equal "$(paths a abcd)" "kept: shared|b1|b2;main: shared|a1"
	equal "$(paths b abcd)" "kept: shared|a1;main: shared|b1|b2"
	local branches
	branches=$(on b sesfs ls abcd/branches)
	on a claude_say abcd a2 a1 user a2
	on a claude_say abcd a3 a2 assistant a3
	sync_all a b c
	equal "$(on b sesfs ls abcd/branches)" "$branches"
	equal "$(paths b abcd)" "kept: shared|a1|a2|a3;main: shared|b1|b2"
	equal "$(paths c abcd)" "kept: shared|b1|b2;main: shared|a1|a2|a3"
	contains "$(on c sesfs search b2)" /branches/kept-
	on c sesfs check
}

@test "a discarded path of another machine's stays away until its agent adds to it" {
	part_ways
	on b mount_sesfs
	timeout 30 rmdir "$BATS_TEST_TMPDIR"/b/sessions/by-id/abcd/branches/kept-*
	sync_all b c
	equal "$(paths c abcd)" "main: shared|b1|b2"
	on c sesfs check
	on a claude_say abcd a2 a1 user a2
	sync_all a b
	eventually grep -qx a2 "$BATS_TEST_TMPDIR/b/sessions/by-id/abcd/other-branches.md"
	equal "$(paths b abcd)" "kept: shared|a1|a2;main: shared|b1|b2"
}

@test "an archive has both machines' paths, and a purge leaves neither in the cache" {
	part_ways
	on b sesfs export abcd --format sesfs | on c sesfs import -
	equal "$(paths c abcd)" "kept: shared|a1;main: shared|b1|b2"
	on a claude_say abcd a2 a1 user "a secret"
	sync_all a b
	contains "$(paths b abcd)" "a secret"
	grep -rq "a secret" "$BATS_TEST_TMPDIR/b/.cache"
	on b sesfs purge abcd --yes
	fails grep -rq "a secret" "$BATS_TEST_TMPDIR/b/.cache"
}

@test "a database that is behind another machine's is kept too, and does not take main" {
	on a opencode_say 1 user shared
	on a opencode_say 3 assistant later
	on b opencode_say 1 user shared
	on b opencode_say 2 assistant earlier
	on a sesfs keep --all
	sync_all a b b c
	equal "$(paths c ses_demo)" "kept: shared|earlier;main: shared|later"
}

@test "what the agent rewrites away does not depend on a branch of the user's" {
	claude_session abcd one two
	sesfs fork abcd spare
	sed -i 2d "$(claude_file abcd)"
	sesfs keep abcd
	equal "$(sesfs cat abcd/branches/rewritten-1/messages.jsonl | jq -sj 'map(.content) | join("|")')" "one|two"
}

@test "a side file that the agent deletes first is restored, as it last was" {
	claude_session abcd one
	tool_result abcd gone.txt first
	sesfs keep abcd
	tool_result abcd gone.txt second
	sesfs keep abcd
	rm -r .claude/projects/-srv-demo/abcd
	tool_result abcd stays.txt third
	sesfs keep abcd
	sesfs keep abcd --restore back
	equal "$(cat back/projects/-srv-demo/abcd/tool-results/{gone,stays}.txt | paste -sd,)" second,third
}

# segment_with STORE TEXT: the segment of session abcd that holds TEXT.
segment_with() {
	local file
	for file in "$1"/sessions/abcd/kept/*.zst; do
		if zstd -dc "$file" | grep -q "$2"; then echo "$file"; fi
	done
}

@test "damage behind another machine's branch is reported, until a sync brings the file back" {
	need_program zstd
	part_ways
	on b claude_say abcd b3 b2 assistant b3 # takes the place of a's write to session/kept
	sync_all b a
	rm -r "$BATS_TEST_TMPDIR"/a/{.claude,.cache}
	local segment
	segment=$(segment_with "$(store_of a)" '"a1"')
	truncate -s 20 "$segment"
	run -1 on a sesfs check
	contains "$output" "$segment"
	contains "$(on a sesfs cat errors.log)" "$segment"
	rm "$segment"
	sync_all a
	on a sesfs check
	equal "$(paths a abcd)" "kept: shared|a1;main: shared|b1|b2|b3"
	prints_nothing on a sesfs cat errors.log
}

# Leaves the agent's file with one message, and the copy without the third's segment.
lose_third() {
	need_program zstd
	on a claude_session abcd one second
	on a sesfs keep abcd
	on a claude_say abcd m3 m2 user third
	on a sesfs keep abcd
	LOST=$(segment_with "$(store_of a)" third)
	mv "$LOST" lost
	sed -i '2,$d' "$(on a claude_file abcd)"
}

@test "keep says that it replaces a damaged copy, and what is whole of that stays on a branch" {
	lose_third
	contains "$(on a sesfs keep abcd 2>&1)" "replaced a damaged copy with the agent's present files: $LOST"
	equal "$(paths a abcd)" "kept: one|second;main: one"
	on a sesfs check
	prints_nothing on a sesfs cat errors.log
	equal "$(on a sesfs keep abcd 2>&1)" "1 session and 0 subagents kept"
	mv lost "$LOST"
	equal "$(paths a abcd)" "kept: one|second|third;main: one"
	rm "$(segment_with "$(store_of a)" second)"
	fails on a sesfs check
}

@test "a mount that goes on from a damaged copy leaves the damage for check to report" {
	lose_third
	on a mount_sesfs
	eventually grep -qF "$LOST" "$BATS_TEST_TMPDIR/a/sessions/errors.log"
	equal "$(paths a abcd)" "kept: one|second;main: one"
	fails on a sesfs check
	contains "$(on a sesfs keep abcd 2>&1)" "$LOST"
	on a sesfs check
}

@test "keep names a side file that is lost, which costs no message and no other side file" {
	need_program zstd
	claude_session abcd one two
	tool_result abcd a-lost.txt vanishes
	tool_result abcd b-whole.txt survives
	sesfs keep abcd
	rm -r .claude/projects/-srv-demo/abcd "$(segment_with "$STORE" vanishes)"
	sed -i 2d "$(claude_file abcd)"
	contains "$(sesfs keep abcd 2>&1)" "tool-results/a-lost.txt"
	contains "$(sesfs cat abcd/other-branches.md)" two
	sesfs keep abcd --restore back
	equal "$(cat back/projects/-srv-demo/abcd/tool-results/*)" survives
}

@test "the sync that brings a kept session keeps and sends this machine's file of it" {
	on a claude_session abcd shared
	on b claude_session abcd shared "only on b"
	on a sesfs keep abcd
	sync_all a b c
	rm -r "$BATS_TEST_TMPDIR/b/.claude"
	equal "$(paths b abcd)" "main: shared|only on b"
	equal "$(paths c abcd)" "main: shared|only on b"
}

@test "a write during a reply does not freeze its usage" {
	claude_session abcd one
	claude_block abcd r1 m1 "I will look." 10
	sesfs append abcd "written meanwhile"
	claude_block abcd r2 r1 "" 270
	equal "$(sesfs cat abcd/branches/main/messages.jsonl | jq -s '.[1].usage.output_tokens')" 270
	equal "$(output_tokens)" 270
	claude_block abcd r3 r2 "And more." 300
	equal "$(output_tokens)" 300
	sesfs keep abcd
	rm -r .claude
	equal "$(output_tokens)" 300
}

@test "nor does keeping a reply that is in a database" {
	local reply=.local/share/opencode/storage/message/ses_demo/msg_2.json
	opencode_say 1 user one
	opencode_say 2 assistant two
	sesfs keep --all
	jq '.tokens.output = 270' "$reply" >final
	mv final "$reply"
	sesfs keep --all
	rm -r .local/share/opencode
	equal "$(sesfs cat ses_demo/messages.jsonl | jq -s '.[1].usage.output_tokens')" 270
}

@test "errors.log dates damage and a failure to keep by when they were met" {
	local start line
	start=$(date -u +%FT%TZ)
	claude_session abcd one
	sesfs keep abcd
	rm -r "$STORE/sessions/abcd/kept"
	touch "$STORE/sessions/abcd/kept"
	echo 'not json' >>"$(claude_file abcd)"
	claude_say abcd m2 m1 assistant two
	mount_sesfs
	eventually grep -q 'abcd: .*kept' "$MNT/errors.log"
	grep -q 'abcd.jsonl: line 2' "$MNT/errors.log"
	while read -r line; do
		[[ ! $line < $start ]]
	done <"$MNT/errors.log"
}

# expect_fixture MACHINE
expect_fixture() {
	equal "$(paths "$1" parted)" \
		"edit-1: shared|only on a|written on a;kept: shared|only on a;main: shared|only on b|more on b"
	equal "$(paths "$1" ses_demo | tr ';' '\n' | cut -d'|' -f2 | sort | paste -sd,)" "only on a,only on b"
	equal "$(on "$1" sesfs cat doubled/transcript.md doubled/other-branches.md | grep -x '[a-z]\+' | sort | paste -sd,)" \
		first,fourth,second,third
	on "$1" sesfs keep side --restore "back-$1"
	equal "$(cat "back-$1/projects/-srv-demo/side/tool-results/big.txt")" "a long result"
}

@test "a store of version 0.1.0 shows what that version had lost, and reading it changes nothing" {
	mkdir -p "$(store_of a)"
	cp -r "$FIXTURE/sessions" "$(store_of a)"
	expect_fixture a
	run -1 on a sesfs check
	diff -r "$FIXTURE/sessions" "$(store_of a)/sessions"
	contains "$output" "dropped/kept: 1 kept message is on no branch"
	contains "$output" "problems in 1 of 5 sessions"
	equal "$(paths a dropped)" "main: one"
	on a sesfs check --repair
	equal "$(paths a dropped)" "main: one;rewritten-1: one|two"
	on a sesfs check
}

@test "so does a remote of that version, which takes more" {
	git init --quiet --bare "$BATS_TEST_TMPDIR/remote"
	git -C "$BATS_TEST_TMPDIR/remote" fetch --quiet "$FIXTURE/remote.bundle" refs/sesfs/store:refs/sesfs/store
	sync_all a
	expect_fixture a
	on a sesfs append side more
	sync_all a b
	equal "$(heard b side edit-1)" "one|more"
}
