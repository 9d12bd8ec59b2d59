#!/usr/bin/env bats
# Names that are refused, words that could mean two sessions, and what rmdir must not hide.

load common

# named NAME TEXT: a session from an archive, which may bring any name. Prints its id.
named() {
	local path
	path=$(jq -cn --arg text "$2" '{role: "user", content: $text, time: "2020-01-02T03:04:05Z"}' |
		sesfs import - --store other)
	sesfs export "$path" --format sesfs --store other | sed "s/${path#all/}/$1/" | sesfs import - >&2
	sesfs cat "all/$1/meta.json" | jq -r .id
}

@test "no session is given a word for the newest as its name" {
	local word
	mount_sesfs
	new_session s one
	for word in last latest; do
		fails_saying "Invalid argument" mkdir "$MNT/all/$word"
		fails mv "$MNT/all/s" "$MNT/all/$word"
		fails mv "$MNT/all/s" "$MNT/.trash/$word"
		fails_saying "which means the newest" sesfs fork s "$word" --session
	done
	equal "$(names "$MNT/all")" s
	mkdir "$MNT/all/s/branches/last"
}

@test "a session that already has such a name keeps it, and the bare word purges nothing" {
	local word
	named last mine
	named latest also
	mount_sesfs
	new_session other newest
	for word in last latest; do
		fails_saying "Write all/$word for the one" sesfs purge "$word" --yes
		fails_saying "two sessions" sesfs append "$word/transcript.md" text
	done
	(cd "$MNT/all" && fails_saying "two sessions" sesfs purge last --yes)
	equal "$(names "$MNT/all")" "last latest other"
	equal "$(said "$MNT/all/last")" mine

	rmdir "$MNT/all/last"
	fails_saying "Write .trash/last for the one" sesfs purge last --yes
	mv "$MNT/.trash/last" "$MNT/all/"
	mv "$MNT/all/latest" "$MNT/all/renamed"
	sesfs purge all/last --yes
	contains "$(sesfs cat last)" newest
	equal "$(sesfs ls all | tr -d / | paste -sd' ')" "other renamed"
}

@test "a name that is another session's id purges neither" {
	mount_sesfs
	new_session s one
	local id
	id=$(jq -r .id "$MNT/all/s/meta.json")
	new_session "$id" two
	fails_saying "by-id/$id for the other" sesfs purge "$id" --yes
	contains "$(sesfs cat "by-id/$id")" one
	contains "$(sesfs cat "all/$id")" two
}

@test "a new tag is held to the limit of names, and an agent's longer one stops no save" {
	local longest meta=$MNT/by-id/abcd/meta.json
	longest=$(printf 'y%.0s' $(seq 200))
	claude_session abcd one
	echo "{\"type\": \"tag\", \"tag\": \"agent-$longest\"}" >>"$(claude_file abcd)"
	mount_sesfs
	jq ".tags += [\"y$longest\"]" "$meta" >saved
	fails_saying "File name too long" cp saved "$meta"
	jq ".tags += [\"$longest\"]" "$meta" >saved
	cp saved "$meta"
	equal "$(jq -c '.tags | map(length)' "$meta")" "[206,200]"
}

@test "rmdir refuses a branch or a bookmark while a file of the user's is anywhere in it" {
	local ref file
	mount_sesfs
	new_session s one two
	cd "$MNT/all/s"
	for ref in branches/b bookmarks/m; do
		mkdir "$ref"
		for file in notes.txt .hidden messages/n append/n @1/n "@$(cat "$ref/tip")/messages/n"; do
			echo mine >"$ref/$file"
			fails_saying "Directory not empty" rmdir "$ref"
			contains "$(tail -n 1 "$MNT/errors.log")" "$ref/$file"
			equal "$(cat "$ref/$file")" mine
			mv "$ref/$file" rescued
		done
		rmdir "$ref"
	done
	cd "$MNT"
	rmdir all/s
	equal "$(cat .trash/s/rescued)" mine
}
