#!/usr/bin/env bats
# What the kernel and the mount remember for speed must never show as something stale.

load common

@test "a symlink that leads elsewhere is read anew" {
	mount_sesfs
	new_session one a
	equal "$(readlink "$MNT/latest" "$MNT/all/one/current" | paste -sd' ')" "all/one branches/main"
	mkdir "$MNT/all/one/branches/idea"
	ln -sfn branches/idea "$MNT/all/one/current"
	new_session two b
	equal "$(readlink "$MNT/latest" "$MNT/all/one/current" | paste -sd' ')" "all/two branches/idea"
}

@test "another process's write shows at once in sizes and listings" {
	local round
	mount_sesfs
	new_session s a
	for round in $(seq 2 20); do
		stat -L "$MNT/all/s/messages.jsonl" "$MNT/all/s/transcript.md" >/dev/null
		echo "text $round" | sesfs append s/append/user
		equal "$(stat -Lc %s "$MNT/all/s/messages.jsonl")" "$(sesfs cat s/messages.jsonl | wc -c)"
		equal "$(names "$MNT/all/s/messages" | wc -w)" "$round"
	done
}

@test "a fixed symlink comes back after it is removed or moved" {
	mount_sesfs
	new_session s a
	cd "$MNT/all/s"
	steps_aside() { rm "$1" && fails_saying "No such file" stat "$1"; }
	eventually steps_aside messages.jsonl # on a busy machine it may be back before the look
	eventually test -L messages.jsonl
	mv messages.jsonl moved
	rm moved
	fails_saying "No such file" stat moved
	eventually test -L messages.jsonl
	equal "$(said .)" a
}

@test "rg skips the symlinks, and still searches one that it is given" {
	mount_sesfs
	new_session s walrus
	cd "$MNT"
	equal "$(timeout 30 rg -lL walrus all)" all/s/transcript.md
	equal "$(timeout 30 rg -c walrus all/s/messages.jsonl)" 1
	equal "$(timeout 30 rg -l walrus all/s/messages)" all/s/messages/00001-user.md
	contains "$(timeout 30 rg -l walrus all/s/branches)" all/s/branches/main/transcript.md
	equal "$(names all)" s
}

@test "a file that another mount has removed is not held open" {
	mount_sesfs
	new_session s one
	timeout 60 sesfs mount "$HOME/second" 3>&-
	echo text >"$HOME/second/all/s/temporary"
	equal "$(cat "$MNT/all/s/temporary")" text
	rm "$HOME/second/all/s/temporary"
	holds_open "$(daemon_pid "$MNT")" '*/temporary*'
	echo two >>"$HOME/second/all/s/transcript.md"
	eventually fails holds_open "$(daemon_pid "$MNT")" '*/temporary*'
}
