#!/usr/bin/env bats
# Other users see nothing, and text from a source is only ever text.

load common

OWNER=61001 OTHER=61002

as() {
	setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"
}

# The namespace gets a /home, accounts and a FUSE device of its own, so the machine's stay as they are.
two_users() {
	mount -t tmpfs -o mode=755 home /home
	mkdir /home/owner /home/bin
	cp "$SESFS_BUILD/sesfs" /home/bin
	mknod -m 666 /home/fuse c 10 229
	mount --bind /home/fuse /dev/fuse
	printf 'root:x:0:0::/:/bin/sh\nowner:x:%s:%s::/home/owner:/bin/sh\n' "$OWNER" "$OWNER" >/home/passwd
	mount --bind /home/passwd /etc/passwd
	export HOME=/home/owner PATH=/home/bin:/usr/bin:/bin
	mkdir -m 777 /home/reports
	sanitizers_report_in /home/reports
	cd "$HOME" || return
	umask 0
	claude_session abcd 'a secret' 'kept'
	chown -R "$OWNER" .
	chmod 700 .claude

	as "$OWNER" sesfs mount
	trap 'as "$OWNER" sesfs unmount; prints_nothing find /home/reports -type f -exec cat {} + || exit 1' EXIT
	as "$OWNER" sh -ec 'cd sessions; mkdir all/s; echo a secret >>all/s/transcript.md
		echo a secret >>by-id/abcd/transcript.md; echo a secret >all/s/.swp
		echo a secret | dd of=all/s/meta.json 2>&1 | grep -q Invalid
		sesfs search secret; sesfs history'
	contains "$(as "$OWNER" grep -r secret sessions/all)" "a secret"
	for place in sessions .local/share/sesfs .cache/sesfs; do
		fails_saying "Permission denied" -2 as "$OTHER" ls "$place/"
	done
	prints_nothing fails -2 as "$OTHER" grep -rls secret .
	prints_nothing find .local/share/sesfs .cache/sesfs -path '*/scratch/*' -prune -o -perm /077 -print

	# An unprivileged user recovers from a kill through fusermount3.
	kill -KILL "$(as "$OWNER" jq .pid sessions/status.json)"
	as "$OWNER" sesfs mount
	contains "$(as "$OWNER" cat sessions/all/s/transcript.md)" "a secret"
}

@test "an unprivileged user's mount, store and cache are closed to another, whatever the umask" {
	export OWNER OTHER
	in_namespace two_users
}

hostile_sources() {
	# shellcheck disable=SC2016 # no shell may ever expand these
	local text=$'../../../escaped\e]0;title\a\e[2J\r\xc2\x9b1m$(touch ~/ran)`touch ~/ran`\n;touch ~/ran'
	mkdir -p .pi/agent/sessions/x ".claude/projects/"$'\e[2J'
	jq -cn --arg t "$text" '
		{type: "session", version: 3, id: $t, cwd: ("/srv/" + $t), parentSession: $t, timestamp: "2026-03-04T05:06:07Z"},
		{type: "message", id: "a", parentId: null, message: {role: "user", content: ("needle " + $t)}},
		{type: "message", id: "b", parentId: "a", message: {role: "assistant", model: $t, provider: $t,
			content: [{type: "toolCall", id: $t, name: $t, arguments: {($t): $t}}]}},
		{type: "message", id: "c", parentId: "b", message: {role: "user",
			content: [{type: "image", mimeType: ("image/" + $t), data: "cG5n"}]}},
		{type: "label", id: "d", parentId: "c", targetId: "a", label: $t},
		{type: "session_info", id: "e", parentId: "d", name: $t},
		{type: $t, id: "f", parentId: "e"}' >.pi/agent/sessions/x/$'\e[2J.jsonl'
	echo "$text" >.claude/projects/$'\e[2J/\e[2J.jsonl'
	touch -d 2020-01-01 .claude/projects/*/*
}

@test "titles, ids, labels and paths from a source stay in their directory and off the terminal" {
	hostile_sources
	mount_sesfs
	local session
	session=$(realpath "$MNT/latest") # the export that resume makes will be later still
	echo reply >>"$session/transcript.md"
	fails mkdir "$MNT/all/"$'\e[2J'
	{
		sesfs list
		sesfs list --json
		sesfs search needle
		sesfs search needle --json
		sesfs stats
		sesfs status
		sesfs check
		sesfs history
		sesfs resume last --print
		cat "$session"/{transcript.md,context.md,meta.json,tree.txt,log.txt} "$MNT"/{errors.log,status.json}
		find "$MNT" "$session"/{bookmarks,branches,attachments}/ "$STORE" -printf '%p %l\n'
	} >shown 2>&1
	contains "$(cat shown)" needle
	contains "$(names "$session/bookmarks")" escaped
	fails grep -naP '[\x00-\x08\x0b-\x1f\x7f-\x9f]' shown
	prints_nothing find "$BATS_TEST_TMPDIR" -path "$MNT" -prune -o \( -name 'escaped*' -o -name ran \) -print
	equal "$(find "$STORE/sessions" -name journal.jsonl -printf '%d')" 2
}
