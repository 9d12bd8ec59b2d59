#!/usr/bin/env bats
# `mount --redact`.

load common
load credentials

setup() {
	scratch_home
	MASKED=$HOME/masked
}

# Puts the token wherever a person can write one.
# shellcheck disable=SC2016 # for gojq
write_everywhere() {
	local dir=$MNT/by-id/$SESSION
	mkdir "$dir/branches/$TOKEN" "$dir/bookmarks/${TOKEN}a" "$dir/bookmarks/${TOKEN}b" "$MNT/all/$TOKEN"
	echo "$TOKEN" | tee "$dir/branches/$TOKEN/"{note,append/user} "$dir/@2/note" "$dir/transcript.md~" "$dir/.$TOKEN.swp"
	ln -sfn "branches/$TOKEN" "$dir/current"
	gojq -n --arg t "$TOKEN" '{title: "\("so " * 20)\($t)", tags: [$t], kind: $t}' >"$dir/meta.json"
	gojq -n --arg t "$TOKEN" '{system_prompt: $t}' >"$dir/settings.json"
	gojq -cn --arg t "$TOKEN" '{role: "user", content: $t, mine: [$t], model: $t}' >>"$MNT/all/$TOKEN/messages.jsonl"
	fails dd of="$dir/meta.json" <<<"$TOKEN"
	mkdir shop
	echo "$TOKEN" >shop/env
	sesfs checkpoint "$SESSION"
	sesfs compact "$SESSION"
	grep -F "$TOKEN" "$dir/files/env"
	echo "{$TOKEN" >>".claude/projects/"*"/$SESSION.jsonl"
}

@test "no name, link or byte of it has a piece of any kind of credential, or the home directory" {
	plant
	mount_sesfs
	write_everywhere
	mount_sesfs --redact "$MASKED"
	shows_all cat "$MNT"/chat/*
	shows_none credentials dump "$MASKED"
	grep -aqFx 'Attached: [redacted:jwt]' "$BATS_TEST_TMPDIR/printed"
	grep -aqFx '+++ b/[redacted:npm-token]/env' "$BATS_TEST_TMPDIR/printed"
	fails grep -aF "${HOME##*.}" "$BATS_TEST_TMPDIR/printed"
	is_absent "$MASKED/by-id/$SESSION/files"
	is_absent "$MASKED/by-id/$SESSION/transcript.md~"
	equal "$(names "$MASKED/by-id/$SESSION/bookmarks")" "[redacted:github-token]-2 [redacted:github-token]-3"
	equal "$(cat "$MASKED/by-id/$SESSION/note")" "[redacted:github-token]"
}

# How many hits some of the secrets have, each number once.
found_in() {
	local word
	while read -r _ _ word; do
		find "$1/search/$word/" "$1/recall/$word/" -type l | wc -l
	done < <(grep -E '^\S+ (password|cookie|authorization|command-line|url-password) ' "$PLANTED") | sort -u | paste -sd' '
}

@test "a search there cannot confirm a secret, though the usual mount has indexed it" {
	plant
	mount_sesfs
	[[ $(found_in "$MNT") != 0* ]]
	mount_sesfs --redact "$MASKED"
	equal "$(found_in "$MASKED")" 0
	for query in "$TOKEN" "Using file:$TOKEN" "Using project:$TOKEN"; do
		[ -n "$(ls "$MNT/search/${query/Using project/Check project}/")" ]
		prints_nothing ls "$MASKED/search/${query/Using project/Check project}/"
	done
	shows_none ls -l "$MASKED/search/Saw/" "$MASKED/recall/the one to use/"
	shows_none cat "$MASKED/search/Saw/"* "$MASKED/recall/the one to use.md"
	contains "$(sesfs search "$TOKEN")" "$TOKEN"
}

@test "edits are replayed on the true text, and only the outcome is masked" {
	plant
	mount_sesfs --redact "$MASKED"
	cd "$MASKED/by-id/$SESSION"
	equal "$(cat "written/[redacted:github-token]/env")" $'# set\n[redacted:github-token]\nmode=live'
	equal "$(cat "written/@root/~/.profile")" "[redacted:github-token]"
	grep -Fx '+mode=live' changes.diff
	equal "$(gojq -c .files meta.json)" '["@root/~/.profile","[redacted:github-token]/env"]'
	[ -d "$MASKED/by-file/shop/[redacted:github-token]/env/x-${SESSION:0:8}" ]
	[ -d "$MASKED/by-file/shop/@root/~/.profile/x-${SESSION:0:8}" ]
}

@test "a user's own file of a generated name is left out, and does not hide the generated one" {
	plant
	mount_sesfs
	echo "$TOKEN" >"$MNT/by-id/$SESSION/mine"
	folder=$(echo "$STORE/scratch/$SESSION"/*)
	cp "$folder/mine" "$folder/changes.diff"
	mv "$folder/mine" "$folder/written"
	mount_sesfs --redact "$MASKED"
	cd "$MASKED/by-id/$SESSION"
	equal "$(find . -maxdepth 1 -type l \( -name changes.diff -o -name written \) | wc -l)" 2
	grep -Fx '+mode=live' changes.diff
	equal "$(cat "written/@root/~/.profile")" "[redacted:github-token]"
}

@test "a project there is still the repository on the disk" {
	git init -q shop
	mkdir shop/src
	claude_session abcd hello
	sed -i "s|/srv/demo|$HOME/shop/src|" "$(claude_file abcd)"
	mount_sesfs --redact "$MASKED"
	equal "$(names "$MASKED/by-project")" shop
	equal "$(gojq -r .cwd "$MASKED/by-id/abcd/meta.json")" \~/shop/src
}

@test "it follows an agent and the usual mount, takes no writes, and leaves both as they are" {
	claude_session abcd "Use password=hunter22 here" fine
	mount_sesfs --redact "$MASKED"
	exec 5<"$MASKED/by-id/abcd/transcript.md"
	contains "$(cat <&5)" "password=[redacted:password]"
	claude_say abcd m3 m2 user "Now pwd=hunter23"
	eventually grep -F Now "$MASKED/by-id/abcd/transcript.md"
	equal "$(tail -n1 <&5)" "Now pwd=[redacted:password]"
	exec 5<&-
	fails_saying "Read-only file system" mkdir "$MASKED/by-id/abcd/branches/x"
	is_absent "$STORE"
	echo "More pwd=hunter24" | sesfs append abcd
	eventually grep -Fx "More pwd=[redacted:password]" "$MASKED/by-id/abcd/transcript.md"
	contains "$(sesfs status)" "masked (masked)"
	sesfs unmount "$MASKED"
	contains "$(sesfs list)" hunter22
	never_prints redacted grep -r '' "$STORE"
	fails_saying "--redact forbids" -2 sesfs mount --redact --keep "$MASKED"
}

@test "a command that is given a path in it masks too, or refuses" {
	plant
	mount_sesfs --redact "$MASKED"
	dir=$MASKED/by-id/$SESSION
	sesfs cat "$dir" | cmp - "$dir/transcript.md"
	shows_none sesfs cat "$SESSION" "$dir/changes.diff" --store "$STORE"
	shows_none sesfs ls "$MASKED/all"
	shows_none sesfs export "$dir" --format html
	fails_saying "cannot be masked" sesfs export "$dir" --format sesfs
	fails_saying "is in a masked mount" sesfs resume "$dir" --print
	fails_saying "is in a masked mount" sesfs fork "$dir" x
}

@test "a pattern that is added to the settings holds for the next mount's search too" {
	claude_session abcd "The code is tangerine"
	mount_sesfs --redact "$MASKED"
	[ -n "$(ls "$MASKED/search/tangerine/")" ]
	sesfs unmount "$MASKED"
	mkdir -p .config/sesfs
	echo '{"secrets": {"patterns": {"fruit": "tang[a-z]+"}}}' >.config/sesfs/config.json
	mount_sesfs --redact "$MASKED"
	prints_nothing ls "$MASKED/search/tangerine/"
	equal "$(said "$MASKED/by-id/abcd")" "The code is [redacted:fruit]"
	equal "$(names "$MASKED/all" | cut -d- -f4-7)" "code-is-redacted-fruit"
}

@test "an attachment that is missing spoils no transcript, and is masked when it comes back" {
	mount_sesfs
	mkdir "$MNT/all/s"
	gojq -cn '{role: "user", content: [{type: "text", text: "hello"},
		{type: "document", source: {type: "base64", media_type: "text/plain", data: ("pwd=hunter22" | @base64)}}]}' \
		>>"$MNT/all/s/messages.jsonl"
	folder=$(echo "$STORE"/sessions/*/attachments)
	mv "$folder" away
	mount_sesfs --redact "$MASKED"
	grep hello "$MASKED/all/s/transcript.md"
	fails_saying "Input/output error" cat "$MASKED/all/s/attachments/"*
	mv away "$folder"
	sesfs append s <<<more
	eventually grep more "$MASKED/all/s/transcript.md"
	equal "$(cat "$MASKED/all/s/attachments/"*)" "pwd=[redacted:password]"
}
