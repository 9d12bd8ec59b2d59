#!/usr/bin/env bats
# Mounting, and the tree as ordinary tools see it.

load common

@test "a user with no history is shown how to make a first session, and that works" {
	need_fuse
	run -0 mount_sesfs
	contains "$output" "mkdir all/first"
	cd "$MNT"
	mkdir all/first
	echo 'Hello' >>all/first/transcript.md
	equal "$(said latest)" Hello
}

@test "Claude Code's history is found by itself, under every kind of name" {
	claude_session 5e551011-0000-4000-8000-000000000001 "Why does the login test fail?" "The token expires."
	mount_sesfs
	local name=2026-03-04-why-does-the-login-test-fail-5e551011
	equal "$(names "$MNT/all")" "$name"
	for link in latest recent/1 by-id/5e55 "by-agent/claude-code/$name" "by-project/demo/$name"; do
		equal "$(realpath "$MNT/$link")" "$MNT/all/$name"
	done
	is_absent "$MNT/by-id/5e5"
	equal "$(sed 's/ [0-9a-f]\{12\}]$/]/' "$MNT/latest/transcript.md")" "## user [1 2026-03-04T04:53:20Z]

Why does the login test fail?

## assistant [2 2026-03-04T04:53:21Z]

The token expires."
	equal "$(jq -c '[.agent, .cwd, .model, .messages, .open, .usage.output_tokens]' "$MNT/latest/meta.json")" \
		'["claude-code","/srv/demo","demo-1",2,false,2]'
	is_absent "$STORE/sessions"
}

@test "grep -r and rg meet each message once, whatever its branch" {
	claude_session s1 "first: alpha?" "bravo" "charlie" "delta"
	claude_say s1 m5 m2 user "echo"
	mount_sesfs
	sed -i s/bravo/foxtrot/ "$MNT/latest/transcript.md"
	mkdir "$MNT/latest/bookmarks/here"
	for word in 'alpha?' bravo charlie delta echo foxtrot; do
		equal "$word $(grep -rxF -e "$word" -e "first: $word" "$MNT" | wc -l)" "$word 1"
		equal "$word $(rg -xF -e "$word" -e "first: $word" "$MNT" | wc -l)" "$word 1"
	done
}

@test "every file's size is the bytes it gives, and following every link ends" {
	claude_session s1 "one é" $'two\n## user\n\033[31m' three
	mount_sesfs
	mkdir "$MNT/latest/branches/b"
	timeout 60 find -L "$MNT/all" -type f >files
	[ "$(wc -l <files)" -gt 40 ]
	while read -r file; do
		equal "$file $(wc -c < <(cat "$file"))" "$file $(stat -Lc %s "$file")"
	done <files
	cp -rL "$MNT/latest" copy
	cmp copy/current/transcript.md "$MNT/latest/transcript.md"
}

@test "inode numbers and times are the same at the next mount, and ls -t sorts by activity" {
	claude_session s1 oldest
	mount_sesfs
	new_session a one
	sleep 0.01
	new_session b two
	sleep 0.01
	echo three >>"$MNT/all/a/transcript.md"
	# shellcheck disable=SC2012 # ls is what is being tested
	equal "$(ls -t "$MNT/all" | cut -c1-4 | paste -sd' ')" "a b 2026"
	find -L "$MNT/all" -mindepth 1 -printf '%p %i %s %T+\n' | cut -d. -f1-2 >before
	sesfs unmount
	mount_sesfs
	find -L "$MNT/all" -mindepth 1 -printf '%p %i %s %T+\n' | cut -d. -f1-2 | diff before -
}

@test "mmap shows the file, before and after it changes" {
	mount_sesfs
	new_session s one
	for text in two three; do
		python3 -c 'import mmap, sys
with open(sys.argv[1], "rb") as f: sys.stdout.buffer.write(mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)[:])' \
			"$MNT/all/s/transcript.md" | cmp - <(sesfs cat s)
		echo "$text" >>"$MNT/all/s/transcript.md"
	done
}

@test "tail -f and cat --follow lose nothing, even of a message that grows" {
	mount_sesfs
	new_session s one
	timeout 60 tail -s 0.05 -n +1 -f "$MNT/all/s/transcript.md" >tailed 3>&- &
	local tail=$!
	timeout 60 sesfs cat --follow s >followed 3>&- &
	local follower=$!
	eventually grep -q one tailed
	eventually grep -q one followed
	{
		/bin/echo two
		eventually grep -q two tailed
		/bin/echo more
	} >"$MNT/all/s/append/assistant"
	sesfs append s three
	eventually cmp tailed "$MNT/all/s/transcript.md"
	eventually cmp followed "$MNT/all/s/transcript.md"
	stop "$tail" "$follower"
	equal "$(said "$MNT/all/s")" $'one|two\nmore\n|three'
}

@test "an open file keeps its version when a save forks" {
	mount_sesfs
	new_session s one two
	cp "$MNT/all/s/transcript.md" before
	exec 5<"$MNT/all/s/transcript.md"
	sed 's/one/a much longer one/' before >"$MNT/all/s/transcript.md"
	cmp before - <&5
	exec 5<&-
	contains "$(cat "$MNT/all/s/transcript.md")" "a much longer one"
}

@test "a mount point in use, a second mount and a stale mount each say what to do" {
	need_fuse
	mkdir -p full/of
	run -1 sesfs mount full
	contains "$output" "Name an empty directory"
	mount_sesfs
	new_session s one
	run -1 mount_sesfs
	contains "$output" "already mounted"
	kill -9 "$(daemon_pid)"
	eventually fails stat -f "$MNT"
	run -0 mount_sesfs
	contains "$output" "clearing the stale mount"
	equal "$(said "$MNT/all/s")" one
}

@test "a missing /dev/fuse says what to do" {
	unshare -rm true || skip "there are no mount namespaces here"
	run -1 unshare -rm sh -c 'mount -t tmpfs none /dev && sesfs mount'
	contains "$output" "modprobe fuse"
}

@test "a read-only mount refuses every write" {
	claude_session s1 one
	mount_sesfs --read-only
	fails mkdir "$MNT/all/new"
	fails tee -a "$MNT/latest/transcript.md" <<<two
	equal "$(said "$MNT/latest")" one
	is_absent "$STORE"
}

@test "df, du, tree, tar, rsync, less, fzf and git diff behave" {
	mount_sesfs
	new_session s one two
	mkdir "$MNT/all/s/branches/b"
	echo three >>"$MNT/all/s/branches/b/transcript.md"
	[ "$(df --output=avail "$MNT" | tail -n 1)" -gt 0 ]
	[ "$(du -s "$MNT/all" | cut -f1)" -gt 0 ]
	contains "$(timeout 60 tree -l "$MNT")" 00003-user.md
	tar -chf all.tar -C "$MNT" all
	mkdir untarred
	tar -xf all.tar -C untarred
	rsync -rL "$MNT/all" synced
	diff -r untarred/all "$MNT/all"
	diff -r synced/all "$MNT/all"
	equal "$(find "$MNT/all" | fzf --filter s/transcript)" "$MNT/all/s/transcript.md"
	run -1 git diff --no-index "$MNT"/all/s/branches/{main,b}/transcript.md
	contains "$output" "+three"
	tmux -S tmux.socket new-session -d "timeout --foreground 60 less +F '$MNT/all/s/transcript.md'" 3>&-
	screen_shows() { tmux -S tmux.socket capture-pane -p | grep -q "$1"; }
	eventually screen_shows two
	echo latest-words >>"$MNT/all/s/transcript.md"
	eventually screen_shows latest-words
	tmux -S tmux.socket kill-server
}
