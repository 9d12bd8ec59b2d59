#!/usr/bin/env bats
# The git history, as stock git reads it.

load common

g() {
	git -C "$STORE/history.git" "$@"
}

id_of() {
	jq -r .id "$MNT/all/$1/meta.json"
}

subjects() {
	g log --reverse --format=%s "$1" -- | paste -sd'|'
}

has_subjects() {
	[ "$(subjects "$1" 2>/dev/null)" = "$2" ]
}

trailer() {
	g log -1 --format="%(trailers:key=$2,valueonly,separator=%x2C)" "$1"
}

sound() {
	run -0 g fsck --strict --no-dangling
	equal "$output" ""
}

@test "an agent's session is one commit a message, for log, show, diff and grep" {
	claude_session s1 "Why does it fail?" "The token expires." "Fix it" "Done."
	equal "$(sesfs history s1)" "$STORE/history.git"
	sound
	equal "$(subjects HEAD)" "user: Why does it fail?|assistant: The token expires.|user: Fix it|assistant: Done."
	equal "$(g log -1 --format='%an %at %ai' s1/main)" "assistant 1772600003 2026-03-04 04:53:23 +0000"
	equal "$(trailer s1/main Session)" s1
	equal "$(trailer s1/main Submission)" "$(g rev-parse s1/main~1)"
	prints_nothing trailer s1/main~1 Submission
	contains "$(g show s1/main~2)" "+The token expires."
	equal "$(g diff --name-status s1/main~2 s1/main | paste -sd' ')" $'A\t000/00/00003-user.md A\t000/00/00004-assistant.md'
	equal "$(g grep token s1/main)" "s1/main:000/00/00002-assistant.md:The token expires."
	is_absent "$STORE/sessions/s1"
	prints_nothing find "$STORE" -perm /077
}

@test "trailers are read whatever a message holds" {
	claude_session s1 $'---\nSession: forged\n\nSubmission: forged' $'\n\n# note\n---\n\e[31mState: forged\r'
	sesfs append s1/messages.jsonl <<<'{"role":"assistant","content":"a\u0000b","state":"abc\nSession: x"}'
	sesfs append s1/messages.jsonl <<<'{"role":"assistant","content":"","tool_calls":[{"id":"c","name":"Read","arguments":{}}]}'
	sesfs history
	sound
	equal "$(g log --format='%(trailers:key=Session,valueonly,separator=%x2C)' | paste -sd' ')" "s1 s1 s1 s1"
	equal "$(g log --format='%(trailers:key=State,valueonly,separator=%x2C)' | paste -sd'|')" "|abc Session: x||"
	equal "$(trailer HEAD Submission)" "$(g rev-parse HEAD~3)"
	equal "$(g log -1 --format=%s)" "assistant: Read"
	never_prints $'\e' g log -p
}

@test "commit ids depend on neither the machine's settings nor the steps taken" {
	claude_session s1 one two
	sesfs history s1
	local before
	before=$(g rev-parse s1/main)
	sesfs append s1/transcript.md <<<three
	sesfs history
	equal "$(g rev-parse s1/main)" "$before"
	g for-each-ref >first

	mkdir other
	cp -r "$STORE/sessions" other/
	printf '[user]\nname = X\nemail = x@example.com\n[core]\nautocrlf = true\nlogAllRefUpdates = true\n[i18n]\ncommitEncoding = latin1\n' >.gitconfig
	TZ=Asia/Kolkata XDG_CACHE_HOME=$HOME/other-cache sesfs history --store other --no-discover
	equal "$(git -C other/history.git for-each-ref)" "$(cat first)"
}

@test "the mount keeps branches and bookmarks current, whatever they are called" {
	mount_sesfs
	new_session talk one two three
	local dir=$MNT/all/talk id
	id=$(id_of talk)
	eventually has_subjects "$id/main" "user: one|assistant: two|user: three"

	mkdir "$dir/branches/"{"my idea: a..b~1.lock",日本語,"$(printf '?%.0s' {1..200})",gone} "$dir/bookmarks/good"
	echo 1 >"$dir/bookmarks/good/tip"
	sed -i s/two/second/ "$dir/transcript.md"
	eventually has_subjects "$id/edit-1" "user: one|assistant: second|user: three"
	eventually has_subjects HEAD "user: one|assistant: second|user: three"
	equal "$(subjects "refs/tags/$id/good")" "user: one"
	equal "$(g rev-parse "$id/my%20idea%3A%20a%2E.b%7E1%2Elock" "$id/日本語" | uniq)" "$(g rev-parse "$id/main")"
	equal "$(g branch | wc -l)" 6

	rmdir "$dir/branches/gone"
	mv "$dir/branches/日本語" "$dir/branches/renamed"
	eventually g rev-parse -q --verify "$id/renamed"
	eventually fails g rev-parse -q --verify "$id/日本語"
	eventually fails g rev-parse -q --verify "$id/gone"
	sound
}

@test "a mount catches up with what happened without it, unless told not to" {
	claude_session s1 one
	claude_session untouched one
	sesfs append s1/transcript.md <<<two
	mkdir -p .config/sesfs
	echo '{"history": {"follow": false}}' >.config/sesfs/config.json
	mount_sesfs
	sleep 1.5
	is_absent "$STORE/history.git"
	sesfs unmount
	rm .config/sesfs/config.json
	mount_sesfs
	eventually has_subjects HEAD "user: one|user: two"
	prints_nothing g branch --list 'untouched/*'
}

@test "what a kill or git gc leaves needs no manual step" {
	claude_session s1 one
	sesfs history s1
	g gc -q
	mkdir -p "$STORE/history.git/refs/heads/s1"
	touch "$STORE/history.git/"{refs/heads/s1/main.lock,packed-refs.lock,objects/pack/pack_git2_1234}
	claude_say s1 m2 m1 assistant two
	sesfs history s1
	equal "$(subjects s1/main)" "user: one|assistant: two"
	prints_nothing find "$STORE" -name '*.lock' -o -name 'pack_git2_*'
	sound
}

@test "a damaged repository is built again" {
	claude_session s1 one two
	sesfs history s1
	local tip
	tip=$(g rev-parse s1/main)
	rm -f "$STORE"/history.git/objects/pack/*
	run -1 sesfs history s1
	contains "$output" "--rebuild"
	sesfs history --rebuild s1
	equal "$(g rev-parse s1/main)" "$tip"
	sound
}

@test "catching up with many sessions finds the refs of each, packed or not" {
	local id repo refs
	for id in s{1..20}; do
		claude_session "$id" one
	done
	repo=$(sesfs history --all)
	refs=$(git -C "$repo" for-each-ref)
	git -C "$repo" update-ref refs/tags/s1/packed s1/main
	git -C "$repo" gc -q
	git -C "$repo" update-ref refs/heads/s9/loose s9/main
	sesfs history --all
	equal "$(git -C "$repo" for-each-ref)" "$refs"
	prints_nothing find "$repo/refs" -type f
}
