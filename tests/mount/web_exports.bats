#!/usr/bin/env bats
# The data exports of ChatGPT and claude.ai, as sources and as imports.

load common

DECOY='DECOY-MUST-NEVER-BE-SHOWN'

# chat ID UPDATED NODE:PARENT:ROLE:TEXT...: the last node is the current one, and the text IMAGE is one.
chat() {
	# shellcheck disable=SC2016 # the variables are gojq's
	gojq -nc --arg id "$1" --argjson updated "$2" --arg nodes "${*:3}" '
		def part: if . == "IMAGE" then {content_type: "image_asset_pointer", asset_pointer: "sediment://file_00000001"} end;
		($nodes | split(" ") | map(split(":"))) as $nodes |
		{id: $id, create_time: 1772600000, update_time: (1772600000 + $updated), current_node: $nodes[-1][0],
		 mapping: ($nodes | map({key: .[0], value: {parent: .[1], message: {
			author: {role: .[2]}, content: {parts: (.[3] | split("+") | map(part))}}}}) | from_entries)}'
}

# download NAME CHAT...: makes the folder NAME and NAME.zip.
download() {
	mkdir -p "$1"
	(IFS=, && echo "[${*:2}]") >"$1/conversations.json"
	echo "{\"email\":\"$DECOY\"}" | tee "$1/users.json" >"$1/user.json"
	echo GIF89a >"$1/file_00000001.dat"
	(cd "$1" && zip -qr "../$1.zip" .)
}

setup() {
	scratch_home
	download march "$(chat aaaa 1 a::user:one+IMAGE b:a:assistant:first c:a:assistant:second)" "$(chat bbbb 1 a::user:same)"
	download april "$(chat aaaa 2 a::user:one+IMAGE b:a:assistant:first c:a:assistant:second d:c:user:more)" \
		"$(chat bbbb 1 a::user:same)" "$(chat cccc 2 a::user:fresh)"
}

contents() {
	sesfs cat "$@" | gojq -sj 'map(.content) | join("|")'
}

@test "a zip on a mount has its branches and images, and a later one beside it adds only what is new" {
	mkdir zips
	mv march.zip zips
	mount_sesfs --no-discover --source chatgpt=zips
	equal "$(said "$MNT/by-id/aaaa")" "one|second"
	equal "$(cat "$MNT"/by-id/aaaa/attachments/*.gif)" GIF89a
	mv april.zip zips
	eventually test -e "$MNT/by-id/cccc"
	equal "$(said "$MNT/by-id/aaaa")" "one|second|more"
	equal "$(find "$MNT/all" -mindepth 1 -maxdepth 1 | wc -l)" 3
	equal "$(timeout 60 grep -rhx -e first -e second -e same "$MNT/all" | sort | xargs)" "first same second"
	prints_nothing cat "$MNT/errors.log"
}

@test "an image that is unpacked after its conversation comes to be attached" {
	mv march/file_00000001.dat .
	mount_sesfs --no-discover --source chatgpt=march
	contains "$(cat "$MNT/by-id/aaaa/transcript.md")" "[image: file_00000001]"
	mv file_00000001.dat march
	eventually grep -q image/gif "$MNT/by-id/aaaa/transcript.md"
}

@test "the zip, the folder and the list import alike, and stand without the export" {
	equal "$(sesfs import march.zip | wc -l)" 2
	cp -r "$STORE" before
	prints_nothing sesfs import march march/conversations.json
	diff -r before/sessions "$STORE/sessions"
	rm -r march march.zip .cache
	equal "$(contents aaaa/messages.jsonl)" "one|second"
	equal "$(sesfs cat "aaaa/attachments/$(sesfs ls aaaa/attachments)")" GIF89a
	contains "$(sesfs cat aaaa/other-branches.md)" first
}

@test "a zip that only stores its files reads the same" {
	(cd march && zip -q0 ../stored.zip ./*)
	equal "$(contents aaaa/messages.jsonl --source chatgpt=stored.zip)" "one|second"
}

@test "a later import moves main on, even after a fork, and an earlier one moves nothing back" {
	sesfs import march.zip
	sesfs append aaaa/branches/main --role user <<<mine
	run -0 sesfs import april.zip
	contains "$output" "2 new or changed, 1 already here"
	equal "$(contents aaaa/branches/main/messages.jsonl)" "one|second|more"
	prints_nothing sesfs import march.zip
	equal "$(contents aaaa/branches/main/messages.jsonl)" "one|second|more"
	equal "$(sesfs cat aaaa/transcript.md aaaa/other-branches.md | grep -cx -e mine -e second)" 2
}

@test "what only one of two imports has stays on a branch, in either order" {
	download may "$(chat aaaa 3 a::user:one+IMAGE c:a:assistant:second)"
	for order in "march may" "may march"; do
		rm -rf "$STORE"
		# shellcheck disable=SC2086 # two words
		sesfs import $order
		equal "$(contents aaaa/messages.jsonl)" "one|second"
		equal "$(sesfs cat aaaa/other-branches.md | grep -cx first)" 1
	done
}

@test "an image that a later import lacks is not lost" {
	rm april/file_00000001.dat
	sesfs import march april
	contains "$(sesfs cat aaaa/transcript.md)" more
	contains "$(sesfs cat aaaa/other-branches.md)" image/gif
}

@test "a purged conversation is not imported again" {
	sesfs import march.zip
	sesfs purge aaaa --yes
	equal "$(sesfs import april.zip | wc -l)" 1
	fails grep -r second "$STORE" .cache
}

@test "the account's files are never opened, and are in no cache or store" {
	echo '[{"uuid":"dddd","chat_messages":[{"sender":"human","text":"hello"}]}]' >april/conversations-001.json
	mkdir -p .continue/sessions .local/share/amp/threads
	echo "$DECOY" | tee .continue/{auth,config}.json >.local/share/amp/secrets.json
	echo '{"history":[{"message":{"role":"user","content":"hi"}}]}' >.continue/sessions/eeee.json
	echo '{"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]}' >.local/share/amp/threads/T-1.json
	sources=(--source chatgpt=march.zip --source claude-ai=april)
	strace -f -qq -o calls -e trace=openat -E "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" sesfs import april
	contains "$(cat calls)" conversations-001.json
	fails grep -E 'users?\.json' calls
	equal "$(sesfs list --json "${sources[@]}" | grep -o '"id"' | wc -l)" 6
	sesfs search hello "${sources[@]}"
	sesfs keep --all "${sources[@]}"
	fails grep -r "$DECOY" "$STORE" .cache
	equal "$(find "$STORE" -name '*.zst' -exec zstd -dc {} + | grep -c "$DECOY")" 0
}

@test "a damaged conversation is named, and the rest are imported" {
	sed -i 's/"id":"aaaa"/"id":"aaaa/' march/conversations.json
	fails_saying "conversations.json: byte 1: a conversation is not valid JSON" sesfs import march
	equal "$(contents bbbb/messages.jsonl)" same
}

@test "import says what it cannot take" {
	mkdir empty
	fails_saying "it holds no data export" sesfs import empty
	fails_saying "another format" sesfs import march.zip --format claude-ai
	fails_saying "give the name of its file" sesfs import - <march/conversations.json
}

@test "a ChatGPT conversation resumes in Claude Code, with its image" {
	contains "$(sesfs resume aaaa --in claude-code --print --source chatgpt=march.zip)" "claude --resume"
	equal "$(gojq -r '.message.content | arrays[] | .text // .source.media_type' .claude/projects/*/*.jsonl | sort | xargs)" "image/gif one second"
	fails_saying "--in" sesfs resume aaaa --print --source chatgpt=march.zip
}
