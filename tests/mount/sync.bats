#!/usr/bin/env bats

# shellcheck disable=SC2030,SC2031,SC2153 # teardown runs in the test's own shell

load common
load remotes

@test "a second machine gets a session over SSH, and concurrent appends become two branches" {
	start_sshd
	trust a b
	adopt a abcd one
	run -0 on a sesfs sync "$REMOTE"
	contains "$output" "may hold secrets"
	on b sesfs sync "$REMOTE"
	equal "$(heard b abcd)" one

	say a abcd "from a"
	say b abcd "from b"
	run -0 on a sesfs sync
	contains "$output" "sent 1 session, 1 entry"
	fails contains "$output" secrets
	on b sesfs sync
	on a sesfs sync
	equal "$(heard a abcd)+$(heard a abcd work.1)" "$(heard b abcd)+$(heard b abcd work.1)"
	contains "$(heard a abcd)+$(heard a abcd work.1)" "one|from a"
	contains "$(heard a abcd)+$(heard a abcd work.1)" "one|from b"
	git -C "$BARE" fsck --strict
	git -C "$(store_of a)"/sync/*.git fsck --strict
}

@test "a lost race is tried again, and a refusal is an error" {
	start_sshd
	trust a
	adopt a aaaa "of a"
	adopt b bbbb "of b"
	echo "rm '$SSH/before-push'; HOME='$BATS_TEST_TMPDIR/b' '$SESFS_BUILD/sesfs' sync '$BARE'" >"$SSH/before-push"
	on a sesfs sync "$REMOTE"
	is_absent "$SSH/before-push"
	equal "$(heard a bbbb)" "of b"
	on b sesfs sync
	equal "$(heard b aaaa)" "of a"

	say a aaaa more
	printf '#!/bin/sh\nexit 1\n' >"$BARE/hooks/pre-receive"
	chmod +x "$BARE/hooks/pre-receive"
	run -1 on a sesfs sync
	contains "$output" "the server refused"
	rm "$BARE/hooks/pre-receive"
	contains "$(on a sesfs sync)" "1 entry"
}

@test "a connection that drops before or after the remote takes a push loses and repeats nothing" {
	start_sshd
	trust a
	adopt a abcd one
	local hook
	local -A statuses=([pre-receive]=1 [post-receive]=0)
	for hook in pre-receive post-receive; do
		say a abcd "$hook"
		# shellcheck disable=SC2016 # the hook's parent is the server's side of this push
		printf '#!/bin/sh\nrm "$0"\nkill -9 $PPID\n' >"$BARE/hooks/$hook"
		chmod +x "$BARE/hooks/$hook"
		run "-${statuses[$hook]}" on a sesfs sync "$REMOTE"
		is_absent "$BARE/hooks/$hook"
		on a sesfs sync
	done
	on b sesfs sync "$BARE"
	equal "$(heard b abcd)" "one|pre-receive|post-receive"
	equal "$(git -C "$BARE" grep -h post-receive refs/sesfs/store | wc -l)" 1
}

@test "a sync killed at any call that changes a file is finished by the next" {
	need_program strace
	local remote=$BATS_TEST_TMPDIR/remote call nth kills=0
	mkdir "$remote"
	adopt a abcd one
	on a sesfs sync "$remote"
	on b sesfs sync "$remote"
	for call in fsync fdatasync link unlink; do
		for nth in $(seq 20); do
			say a abcd "a $call $nth"
			on a sesfs sync >/dev/null
			printf 'b %s %s' "$call" "$nth" | on b sesfs append abcd >/dev/null
			ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 on b strace -o /dev/null -e "trace=?$call,?${call}at" \
				-e "inject=?$call,?${call}at:signal=KILL:when=$nth" sesfs sync >/dev/null && break
			equal $? 137
			kills=$((kills + 1))
			on b sesfs sync >/dev/null
		done
	done
	[ "$kills" -ge 5 ]
	on a sesfs sync
	diff <(sort "$(store_of a)/sessions/abcd/journal.jsonl") <(sort "$(store_of b)/sessions/abcd/journal.jsonl")
	git -C "$remote" fsck --strict
}

@test "a mount shows what arrives" {
	local remote=$BATS_TEST_TMPDIR/remote
	mkdir "$remote"
	mount_sesfs
	adopt a abcd "a needle"
	on a sesfs sync "$remote"
	sesfs sync "$remote"
	eventually grep -rq "a needle" "$MNT/all"
	say a abcd two
	on a sesfs sync
	sesfs sync
	equal "$(said "$MNT/by-id/abcd/branches/work")" "a needle|two"
}

@test "checkpoints move only when asked, by SSH and by path" {
	start_sshd
	trust a b
	mkdir project
	echo content >project/file
	adopt a abcd one
	sed -i "s|/srv/demo|$HOME/project|" "$(on a claude_file abcd)"
	on a sesfs checkpoint abcd/branches/work
	on a sesfs sync "$REMOTE"
	equal "$(git -C "$BARE" for-each-ref --format='%(refname)')" refs/sesfs/store
	contains "$(on a sesfs sync --checkpoints)" "sent 1 checkpoint"
	on b sesfs sync "$REMOTE" --checkpoints
	equal "$(on b sesfs cat abcd/branches/work/files/file)" content
	on c sesfs sync "$BARE" --checkpoints
	equal "$(on c sesfs cat abcd/branches/work/files/file)" content
	git -C "$(store_of c)/checkpoints.git" fsck --strict
	mkdir second
	contains "$(on c sesfs sync second --checkpoints)" "1 checkpoint"

	on a sesfs purge --yes abcd
	on a sesfs sync
	equal "$(git -C "$BARE" for-each-ref --format='%(refname)')" refs/sesfs/store
}

@test "a long chain of checkpoints is synced" {
	mkdir project remote
	echo content >project/file
	adopt a abcd one
	sed -i "s|/srv/demo|$HOME/project|" "$(on a claude_file abcd)"
	local commit repo
	commit=$(on a sesfs checkpoint abcd/branches/work)
	repo=$(store_of a)/checkpoints.git
	{
		printf 'reset refs/chain\nfrom %s\n' "$commit"
		printf 'commit refs/chain\ncommitter x <x@example.com> %s +0000\ndata 0\n' $(seq 300)
	} | git -C "$repo" fast-import --quiet
	commit=$(git -C "$repo" rev-parse refs/chain)
	git -C "$repo" update-ref "refs/checkpoints/abcd/$commit" "$commit"
	git -C "$repo" for-each-ref --format='delete %(refname)' --no-contains "$commit" | git -C "$repo" update-ref --stdin
	on a sesfs sync remote --checkpoints
	on b sesfs sync remote --checkpoints
	equal "$(git -C "$(store_of b)/checkpoints.git" rev-list --count "$commit")" 301
	git -C "$(store_of b)/checkpoints.git" fsck --strict
}

@test "a lost file comes back, though neither journal has changed" {
	mkdir remote
	on a claude_session abcd one two
	on a sesfs keep abcd
	on a sesfs sync remote
	rm -r "$BATS_TEST_TMPDIR"/a/{.claude,.cache} "$(store_of a)"/sessions/abcd/kept/*.zst
	contains "$(on a sesfs sync)" "received 1 session"
	equal "$(heard a abcd main)" "one|two"
	equal "$(on a sesfs sync | paste -sd,)" "received nothing,sent nothing"
}

@test "a kept session is followed without a mount, and the second machine can search and resume it" {
	local remote=$BATS_TEST_TMPDIR/remote
	mkdir "$remote"
	on a claude_session abcd one two
	run -0 on a sesfs sync "$remote"
	contains "$output" "not sent: 1 of"
	on a sesfs keep abcd
	on a sesfs sync
	on a claude_say abcd m3 m2 user "a needle"
	on a sesfs sync
	on b sesfs sync "$remote"
	equal "$(heard b abcd main)" "one|two|a needle"
	contains "$(on b sesfs search needle)" needle
	on b sesfs resume abcd --print
	grep -rq "a needle" "$BATS_TEST_TMPDIR/b/.claude/projects"
	for _ in 1 2; do
		on b sesfs sync
		on a sesfs sync
	done
	equal "$(on b sesfs sync 2>/dev/null | paste -sd,)" "received nothing,sent nothing"
}

@test "of two machines that kept one agent's session, a third shows all that either saw" {
	local remote=$BATS_TEST_TMPDIR/remote machine
	mkdir "$remote"
	on a claude_session abcd one two three
	on a sesfs keep abcd
	on b claude_session abcd one
	on b sesfs fork abcd x
	on b sesfs fork abcd y
	on b claude_say abcd m2 m1 assistant two
	for machine in a b a b c; do
		on "$machine" sesfs sync "$remote"
	done
	equal "$(heard c abcd main)" "one|two|three"
	equal "$(heard b abcd main)" "one|two|three"
	equal "$(on a sesfs sync | paste -sd,)" "received nothing,sent nothing"

	# Once the files part ways, what the later lacks becomes a branch.
	on b claude_say abcd other m2 user "only on b"
	for machine in b a b c; do
		on "$machine" sesfs sync
	done
	local all
	all=$(on c sesfs cat abcd/transcript.md abcd/other-branches.md)
	contains "$all" three
	contains "$all" "only on b"
}

# The size of the largest object in a repository.
largest_object() {
	git -C "$1" cat-file --batch-all-objects --batch-check='%(objectsize)' | sort -n | tail -1
}

@test "a message over 100 MB is sent in parts, and only then does the format change" {
	mkdir remote
	adopt a abcd one
	on a sesfs sync remote
	equal "$(git -C remote show refs/sesfs/store:format)" "sesfs sync 1"
	head -c 100000001 /dev/zero | tr '\0' x | on a sesfs append abcd/branches/work
	on a sesfs sync
	[ "$(largest_object remote)" -lt 100000000 ]
	on b sesfs sync remote
	cmp "$(store_of a)/sessions/abcd/journal.jsonl" "$(store_of b)/sessions/abcd/journal.jsonl"
	adopt b efgh small
	on b sesfs sync
	equal "$(git -C remote show refs/sesfs/store:format)" "sesfs sync 2"
}

@test "checkpoints with a file over 100 MB are sent in parts, and arrive as the same commits" {
	mkdir -p project/deep remote
	truncate -s 100000001 project/deep/large
	chmod +x project/deep/large
	echo neighbour >project/deep/large.txt
	adopt a abcd one
	sed -i "s|/srv/demo|$HOME/project|" "$(on a claude_file abcd)"
	local commit round
	for round in first second; do
		echo "$round" >project/small
		say a abcd "$round"
		commit=$(on a sesfs checkpoint abcd/branches/work)
		on a sesfs sync remote --checkpoints
		contains "$(on b sesfs sync remote --checkpoints)" "1 checkpoint"
		equal "$(git -C "$(store_of b)/checkpoints.git" rev-parse "refs/checkpoints/abcd/$commit")" "$commit"
		rm -f project/deep/large
	done
	[ "$(largest_object remote)" -lt 100000000 ]
	git -C remote fsck --strict
	equal "$(git -C "$(store_of b)/checkpoints.git" cat-file -s "$commit~:deep/large")" 100000001
}

@test "a checkpoint's ref that points at another commit is ignored" {
	mkdir project remote
	echo content >project/file
	adopt a abcd one
	sed -i "s|/srv/demo|$HOME/project|" "$(on a claude_file abcd)"
	local commit
	commit=$(on a sesfs checkpoint abcd/branches/work)
	on a sesfs sync remote --checkpoints
	git -C remote update-ref "refs/checkpoints/abcd/${commit//?/1}" "$commit"
	run -0 on b sesfs sync remote --checkpoints
	contains "$output" "it is not the commit that it is named after"
	equal "$(git -C "$(store_of b)/checkpoints.git" for-each-ref --format='%(refname:lstrip=3)')" "$commit"
}

@test "a remote written by the first release opens whole, and takes more in the same format" {
	git clone -q --mirror "$BATS_TEST_DIRNAME/../fixtures/remote-v1.bundle" remote.git
	on a sesfs sync remote.git --checkpoints
	equal "$(heard a abcd main)+$(heard a abcd)" "one|two+one|two|three|four"
	equal "$(on a sesfs cat abcd/branches/work/files/file)" content
	equal "$(cat "$(store_of a)"/sessions/abcd/attachments/*)" pixels
	grep -q session/purged "$(store_of a)/sessions/gone/journal.jsonl"
	on a sesfs check
	say a abcd five
	on a sesfs sync
	on b git config --global "url.$HOME/.insteadOf" rewritten://
	on b sesfs sync rewritten://remote.git --checkpoints
	equal "$(heard b abcd)" "one|two|three|four|five"
	equal "$(on b sesfs cat abcd/branches/work/files/file)" content
	equal "$(git -C remote.git show refs/sesfs/store:format)" "sesfs sync 1"
}
