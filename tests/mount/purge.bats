#!/usr/bin/env bats

load common
load remotes

MARKER=zqxmarkerphrase

# name_if_marked PATH COMMAND...: prints PATH if the command prints the marker.
name_if_marked() {
	"${@:2}" >"$BATS_TEST_TMPDIR/unpacked" || return
	if grep -qai "$MARKER" "$BATS_TEST_TMPDIR/unpacked"; then echo "$1"; else [ $? -eq 1 ]; fi
}

# The files below these directories that hold the marker, as they are or once unpacked. Fails if one cannot be read.
holders() {
	local path packed
	grep -rlai "$MARKER" "$@" || [ $? -eq 1 ] || return
	find "$@" -iname "*$MARKER*" || return
	packed=$(find "$@" -name '*.zst' -o -type d -name '*.git' -o -type f -path '*/objects/pack/*') || return
	while read -r path; do
		case $path in
		*.zst) name_if_marked "$path" zstd -dc "$path" ;;
		*.git) name_if_marked "$path" git --git-dir="$path" cat-file --batch-all-objects --batch ;;
		'' | *.idx | *.rev | *.bitmap) ;;
		*) [ -e "${path%.pack}.idx" ] || echo "$path" ;; # git does not look into a pack without an index
		esac || return
	done <<<"$packed"
}

# The store and the cache of a machine, or of HOME.
own_holders() {
	local home=${1:+$BATS_TEST_TMPDIR/$1}
	holders "${home:-$HOME}/.local/share/sesfs" "${home:-$HOME}/.cache/sesfs"
}

@test "the search for the marker fails on what it cannot read" {
	need_program zstd
	mkdir place
	prints_nothing holders place
	zstd <<<"$MARKER $MARKER" >place/whole.zst
	contains "$(holders place)" place/whole.zst
	fails holders absent
	truncate -s 10 place/whole.zst
	fails holders place
	mkdir -p other/broken.git
	fails -128 holders other
}

@test "after a purge beside a mount, the marker is in no file of the store or the cache" {
	need_program zstd
	start_sshd
	trust "${HOME##*/}"
	mkdir project
	echo "$MARKER" >project/file
	claude_session doomed "$MARKER first" "$MARKER answer"
	claude_session spared "another matter"
	mkdir -p .claude/projects/-srv-demo/doomed/subagents
	jq -c '.isSidechain = true | .agentId = "helper"' "$(claude_file doomed)" \
		>.claude/projects/-srv-demo/doomed/subagents/agent-helper.jsonl
	mount_sesfs
	local dir place found
	dir=$(realpath "$MNT/by-id/doomed")
	sesfs keep doomed spared
	echo "$MARKER appended" >"$dir/append/user"
	jq -n --arg title "$MARKER" --arg cwd "$HOME/project" '{title: $title, cwd: $cwd}' >"$dir/meta.json"
	echo "$MARKER" >"$dir/.transcript.md.swp"
	fails sh -c "echo '{$MARKER}' >>'$dir/messages.jsonl'"
	mv "$dir" "$MNT/all/$MARKER-renamed"
	fails sh -c "echo '{x}' >>'$MNT/by-id/spared/messages.jsonl'"
	sesfs checkpoint doomed
	sesfs history doomed spared
	sesfs index
	sesfs fork doomed aside --session
	sesfs sync "$REMOTE"
	found=$(own_holders)
	for place in journal.jsonl kept/ scratch/ refused/ errors.log history.git checkpoints.git sesfs/sync/ catalog parsed/ search; do
		contains "$found" "$place"
	done

	run -1 sesfs purge doomed </dev/null
	[ -d "$MNT/by-id/doomed" ]
	run -0 sesfs purge --yes doomed
	contains "$output" "$(claude_file doomed)"
	contains "$output" "$REMOTE"
	contains "$output" "all/aside"
	sesfs purge --yes aside
	prints_nothing own_holders
	eventually is_absent "$MNT/by-id/doomed"
	fails grep -r "$MARKER" "$MNT"
	equal "$(said "$MNT/by-id/spared")" "another matter"
	grep -q another-matter "$STORE/errors.log"

	# Neither the agent's file, nor the remote, nor a cache made anew brings it back.
	claude_say doomed m3 m2 user "$MARKER later"
	sesfs sync
	fails sesfs keep doomed
	sesfs keep --all
	sesfs index
	sesfs unmount
	prints_nothing own_holders
	rm -r "$HOME/.cache/sesfs"
	sesfs index
	sesfs history
	sesfs stats
	prints_nothing own_holders
	git -C "$STORE/history.git" fsck --strict
	git -C "$BARE" gc -q --prune=now
	prints_nothing holders "$BARE"
}

@test "a tombstone that arrives purges, and beats what was written meanwhile" {
	start_sshd
	trust a b
	adopt a doomed "$MARKER"
	adopt a spared fine
	on a sesfs sync "$REMOTE"
	on b sesfs sync "$REMOTE"
	on b sesfs history
	on b sesfs index
	on a sesfs purge --yes doomed
	say b doomed "$MARKER again"
	on b sesfs sync
	contains "$(on a sesfs sync)" "sent 1 purge"
	say b doomed "$MARKER unsent"
	say b spared more
	contains "$(on b sesfs sync)" "received 1 purge"
	on a sesfs sync
	prints_nothing own_holders a
	prints_nothing own_holders b
	fails on b sesfs cat doomed
	equal "$(heard a spared)" "fine|more"
	equal "$(on b sesfs sync | paste -sd,)" "received nothing,sent nothing"
}

# subagent_of ID NAME: the agent starts one, which says the marker.
subagent_of() {
	local dir=$HOME/.claude/projects/-srv-demo/$1/subagents
	mkdir -p "$dir"
	jq -c --arg name "$2" --arg text "$MARKER" '.isSidechain = true | .agentId = $name | .message.content[0].text = $text' \
		"$(claude_file "$1")" >"$dir/agent-$2.jsonl"
}

@test "a subagent that the purging machine did not know of is purged, and never sent" {
	need_program zstd
	git init -q --bare remote.git
	adopt b doomed one
	on b sesfs sync remote.git
	on a sesfs sync remote.git
	on b subagent_of doomed early
	on b sesfs keep doomed
	contains "$(own_holders b)" kept/
	on a sesfs purge --yes doomed
	on a sesfs sync
	equal "$(on b sesfs sync | paste -sd,)" "received 1 purge,sent 1 purge"
	on a sesfs sync
	prints_nothing own_holders a
	prints_nothing own_holders b

	on b subagent_of doomed late
	on b sesfs keep --all
	equal "$(on b sesfs sync | paste -sd,)" "received nothing,sent 1 purge"
	prints_nothing own_holders b
	never_prints "$MARKER" git -C remote.git cat-file --batch-all-objects --batch

	on b subagent_of doomed last
	on b sesfs keep --all
	never_prints fork on b sesfs purge --yes doomed
	prints_nothing own_holders b
}

@test "a subagent that arrives after its parent's purge is purged on both sides" {
	need_program zstd
	git init -q --bare remote.git
	adopt b doomed one
	on b sesfs sync remote.git
	on a sesfs sync remote.git
	on b subagent_of doomed early
	on b sesfs keep doomed
	on b sesfs sync
	on a sesfs purge --yes doomed
	contains "$(on a sesfs sync)" "sent 2 purges"
	prints_nothing own_holders a
	contains "$(on b sesfs sync)" "received 2 purges"
	prints_nothing own_holders b
	git -C remote.git gc -q --prune=now
	run -0 git -C remote.git ls-tree -r --name-only refs/sesfs/store sessions
	fails grep -v '/purged$' <<<"$output"
	prints_nothing holders remote.git
}

@test "a session without a journal, or in the trash, can be purged, and a part of one cannot" {
	claude_session doomed "$MARKER"
	sesfs cat doomed
	run -1 sesfs purge --yes doomed/messages/00001-user.md
	contains "$output" "only a whole one"
	sesfs purge --yes doomed
	prints_nothing own_holders

	mount_sesfs
	new_session binned "$MARKER"
	mv "$MNT/all/binned" "$MNT/.trash/"
	sesfs purge --yes binned
	eventually is_absent "$MNT/.trash/binned"
	sesfs unmount
	prints_nothing own_holders
}

@test "a purge that was cut off after its tombstone is finished by the id" {
	claude_session doomed "$MARKER"
	sesfs purge --yes doomed
	mkdir -p "$STORE/refused/doomed" "$STORE/sessions/doomed/attachments"
	echo "$MARKER" | tee "$STORE/refused/doomed/x" "$STORE/sessions/doomed/attachments/x" "$HOME/.cache/sesfs/.sesfs-1.tmp"
	sesfs purge --yes doomed
	prints_nothing own_holders
}

@test "a purged TARS session's title is in no other's kept copy" {
	local dir=.tars/workspace/sessions
	mkdir -p "$dir"
	echo '{"role": "user", "content": "go"}' | tee "$dir/aaaa.jsonl" "$dir/bbbb.jsonl"
	jq -n --arg title "$MARKER" '{aaaa: {title: $title}, bbbb: {title: "Spared"}}' >"$dir/sessions.json"
	sesfs keep --all
	sesfs purge --yes aaaa
	prints_nothing own_holders
	sesfs keep bbbb --restore back
	equal "$(jq -c . back/sessions/sessions.json)" '{"bbbb":{"title":"Spared"}}'
}

@test "a tombstone that was cut off before the journal's old end is finished by the id" {
	claude_session doomed one
	sesfs purge --yes doomed
	printf '%s %2000s\n' "$MARKER" "" >>"$STORE/sessions/doomed/journal.jsonl"
	sesfs purge --yes doomed
	prints_nothing own_holders
}

fill_disk() {
	fails_saying "No space left on device" dd if=/dev/zero of="$(mktemp -p small)" bs=4k
}

purge_on_full_disk() {
	MARKER=zqxmarkerphrase
	mkdir small project
	mount -t tmpfs -o size=4m small small
	mkdir small/.local small/.cache
	ln -s small/.local small/.cache .
	claude_session unkept "$MARKER"
	claude_session orphan "$MARKER"
	claude_session parent one
	subagent_of parent helper
	claude_session spared "another matter"
	sed -i "s|/srv/demo|$HOME/project|" "$(claude_file parent)" "$(claude_file spared)"
	echo shared >project/shared
	echo "$MARKER" >project/own
	sesfs checkpoint parent
	rm project/own
	sesfs checkpoint spared
	sesfs keep orphan
	rm "$(claude_file orphan)"
	mount_sesfs
	new_session "$MARKER" "$MARKER"
	fails sh -c "echo '{x}' >>'$MNT/by-id/spared/messages.jsonl'" 2>/dev/null
	fails sh -c "echo '{x}' >>'$MNT/all/$MARKER/messages.jsonl'" 2>/dev/null
	fill_disk
	sesfs purge --yes "$MARKER"
	eventually is_absent "$MNT/all/$MARKER"
	sesfs unmount
	rm small/tmp.*
	sesfs history
	local name
	for name in unkept orphan parent; do
		sesfs index
		fill_disk
		sesfs purge --yes "$name"
		rm small/tmp.*
		fails sesfs cat "$name"
	done
	prints_nothing own_holders
	grep -q another-matter "$STORE/errors.log"
	equal "$(sesfs cat spared/files/shared)" shared
	sesfs check
}

@test "on a full disk a purge works, whatever the store has of the session" {
	need_program zstd
	in_namespace purge_on_full_disk
}

@test "a purge says what it waits for, and goes on when that ends" {
	mkdir remote
	claude_session doomed "$MARKER"
	sesfs keep doomed
	sesfs history
	sesfs index
	sesfs sync remote
	local lock purge
	for lock in "$STORE/sessions/doomed/journal.jsonl:session's journal" "$HOME/.cache/sesfs/search:search index" \
		"$STORE/history.git:history.git" "$STORE/sync/lock:sesfs sync"; do
		exec 4<"${lock%:*}"
		flock 4
		sesfs purge --yes doomed >said 2>&1 3>&- 4<&- &
		purge=$!
		eventually grep -q "waiting for .*${lock##*:}" said
		exec 4<&-
		wait "$purge"
	done
	prints_nothing own_holders
}
