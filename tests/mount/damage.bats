#!/usr/bin/env bats
# sesfs check, and the store of format version 1 that every later version must open.

load common

use_fixture() {
	mkdir -p "$STORE"
	cp -r "$BATS_TEST_DIRNAME/../fixtures/store-v1/sessions" "$STORE"
	JOURNAL=$(grep -l '"name":"notes"' "$STORE"/sessions/*/journal.jsonl)
}

contents() {
	sesfs cat "$1/messages.jsonl" | jq -sj 'map(.content | rtrimstr("\n") | .[:24]) | join("|")'
}

@test "the store of format version 1 opens, and reading it changes nothing" {
	use_fixture
	sesfs check
	local rest=$'What is in «this» pictur|Let me look.|a heron\n## user\n\e[0m|A heron, standing still.'
	equal "$(contents all/notes)" "Be thorough.|$rest"
	equal "$(contents all/notes/branches/main)" "Be brief.|$rest"
	equal "$(contents all/notes/bookmarks/answered)" "Be brief.|$rest"
	equal "$(contents all/notes/branches/idea)" "Be brief.|What is in «this» pictur|And in colour?"
	equal "$(contents all/build)" "Why is the build red?|A header is missing.|Which one?"
	equal "$(contents .trash/old)" "Not wanted."
	equal "$(sesfs ls all/notes/branches | sort | paste -sd' ' | tr -d /)" "edit-1 idea main"
	equal "$(sesfs cat all/notes/branches/idea/note)" "Try another lens."
	equal "$(sesfs cat all/notes/attachments/00002-9cb91af0.png)" "not really a picture"
	equal "$(sesfs cat all/notes/meta.json | jq -c '[.title, .tags, .pinned, .usage.input_tokens]')" \
		'["Birds",["demo"],true,12]'
	equal "$(sesfs cat all/notes/messages.jsonl | jq -sc '[.[1].mood, .[2].reasoning, .[3].tool_name]')" \
		'["curious","A tool can tell.","describe"]'
	diff -r "$BATS_TEST_DIRNAME/../fixtures/store-v1/sessions" "$STORE/sessions"
	sesfs append notes 'Still writable.'
}

@test "check names a flipped byte, and a repair puts it right and keeps the original" {
	use_fixture
	sed -i '4s/Let me look/Let me book/' "$JOURNAL"
	cp "$JOURNAL" damaged
	run -1 sesfs check
	contains "$output" "$JOURNAL:4: the line is damaged"
	cmp damaged "$JOURNAL"
	run -0 sesfs check --repair
	contains "$output" "lines restored: 1, dropped: 0"
	cmp damaged "$JOURNAL".damaged-*
	contains "$(contents notes)" "Let me look."
	sesfs check
}

@test "check names a missing line, and a mount goes on across the repair" {
	use_fixture
	sed -i 4d "$JOURNAL"
	mount_sesfs
	contains "$(cat "$MNT/all/notes/transcript.md" "$MNT/errors.log")" "line 4: the entry before this one is missing"
	run -1 sesfs check
	contains "$output" "$JOURNAL:4: the entry before this one is missing"
	sesfs check --repair
	printf after >"$MNT/all/notes/append/user"
	contains "$(contents notes)" "standing still.|after"
	sesfs check
	prints_nothing cat "$MNT/errors.log"
}

@test "a damaged attachment is named, and no repair hides it" {
	use_fixture
	local files=("${JOURNAL%/*}"/attachments/*)
	echo rot >"${files[0]}"
	run -1 sesfs check --repair
	contains "$output" "${files[0]} is missing or damaged"
}

@test "a journal from a newer version is refused by name and left untouched" {
	use_fixture
	echo '{"sesfs":2,"framed":"otherwise"}' >"$JOURNAL"
	cp "$JOURNAL" newer
	run -1 sesfs check --repair
	contains "$output" "$JOURNAL: has format version 2"
	fails sesfs append "$(basename "${JOURNAL%/*}")" text
	cmp newer "$JOURNAL"
	equal "$(contents .trash/old)" "Not wanted."
}

@test "an empty store is sound, and a mistyped one is not" {
	sesfs check
	fails sesfs check --store nowhere
	is_absent nowhere
}

@test "with a standard descriptor closed, no message is written into a journal" {
	use_fixture
	fails bash -c 'sesfs cat notes >&-'
	fails bash -c 'sesfs fork notes idea 2>&-'
	fails bash -c 'sesfs fork notes idea <&- >&- 2>&-'
	diff -r "$BATS_TEST_DIRNAME/../fixtures/store-v1/sessions" "$STORE/sessions"
}

@test "a damaged kept copy is named, and keeping again mends it" {
	claude_session abcd question answer
	sesfs keep abcd
	sesfs check
	truncate -s 10 "$STORE"/sessions/abcd/kept/*.zst
	run -1 sesfs check
	contains "$output" "abcd/kept: the kept copy is damaged"
	sesfs keep abcd
	sesfs check
}
