#!/usr/bin/env bats
# Input at and past each limit. SESFS_THOROUGH=1 adds the tests that need gigabytes.

load common

thorough() {
	[ -n "${SESFS_THOROUGH:-}" ] || skip "set SESFS_THOROUGH=1 to run it"
}

# capped MIB COMMAND...: under a cap on memory, which a sanitizer's own would break, and on CPU time.
capped() {
	local memory=unlimited
	ldd "$SESFS_BUILD/sesfs" | grep -q 'lib[at]san' || memory=$(($1 << 20))
	prlimit --data="$memory" --cpu=60 "${@:2}" 3>&-
}

repeat() {
	head -c "$2" /dev/zero | tr '\0' "$1"
}

nested() {
	printf '{"role":"user","content":"deep","field":%s%s}\n' "$(repeat '[' "$1")" "$(repeat ']' "$1")"
}

use_session() {
	mount_sesfs
	new_session s one
}

peak_kb() {
	total_of VmHWM "/proc/$(daemon_pid)/status"
}

@test "nesting is taken up to the limit and refused past it, and the journal stays readable" {
	use_session
	nested 500 | capped 100 sesfs append s/messages.jsonl
	for depth in 509 510 511; do
		nested "$depth" | sesfs append s/messages.jsonl
	done
	nested 512 | fails_saying "512 levels" sesfs append s/messages.jsonl
	sesfs check
	run -1 capped 100 sesfs append s/messages.jsonl < <(nested 1000000)
	contains "$output" "512 levels"
}

@test "a write at a huge offset or a huge truncate allocates nothing" {
	use_session
	local before after file
	before=$(peak_kb)
	for file in transcript.md messages.jsonl meta.json append/user; do
		file=$MNT/all/s/$file
		fails_saying "File too large" truncate -s 1T "$file"
		fails_saying "File too large" dd of="$file" bs=1 seek=1T conv=notrunc <<<x
	done
	after=$(peak_kb)
	[ $((after - before)) -lt 16000 ]
	equal "$(said "$MNT/all/s")" one
	contains "$(cat "$MNT/errors.log")" "16 MiB past the end"
}

@test "a huge scratch file is refused as a save without being read" {
	use_session
	local before after
	before=$(peak_kb)
	truncate -s 100G "$MNT/all/s/big"
	fails_saying "File too large" mv "$MNT/all/s/big" "$MNT/all/s/transcript.md"
	after=$(peak_kb)
	[ $((after - before)) -lt 16000 ]
	equal "$(said "$MNT/all/s")" one
}

@test "a message of 128 MiB is taken whole" {
	thorough
	use_session
	repeat x 128M | capped 2000 sesfs append s --role user
	equal "$(capped 1000 sesfs cat s/messages/00002-user.md | tr -cd x | wc -c)" $((128 << 20))
	capped 1000 sesfs check
}

@test "an endless message is refused at the write that passes the limit" {
	use_session
	run -1 capped 200 sesfs append s --role user </dev/zero
	contains "$output" "limit of 256 MiB"
	run -1 timeout 60 dd if=/dev/zero of="$MNT/all/s/append/user" bs=1M
	contains "$output" "File too large"
	# A NUL takes six bytes in the journal, so the limit falls in the 43rd MiB.
	prints_nothing find "$STORE/refused" -type f ! -size 43M
	contains "$(cat "$MNT/errors.log")" "your text is kept in $STORE/refused"
	equal "$(said "$MNT/all/s")" one
}

@test "a message or a draft past its limit is refused" {
	thorough
	use_session
	local file
	for file in append/user transcript.md messages.jsonl; do
		run -1 capped 450 sesfs append "s/$file" < <(repeat x 300M)
		contains "$output" "limit of 256 MiB"
	done
	run -1 capped 1500 sesfs append s < <(yes $'## user\n'"$(repeat x 100K)")
	contains "$output" "more than 512 MiB"
	equal "$(said "$MNT/all/s")" one
}

@test "an agent's record past the limit costs only itself" {
	thorough
	claude_session abcd before
	truncate -s +2G "$(claude_file abcd)"
	echo >>"$(claude_file abcd)"
	claude_say abcd m2 m1 assistant after
	run -0 capped 600 sesfs cat abcd
	contains "$output" before
	contains "$output" after
	contains "$(sesfs cat errors.log)" "256 MiB"
}

@test "a file that decompresses without end is given up" {
	thorough
	local dir=.codex/sessions/2026/03/04
	mkdir -p $dir
	head -c 1G /dev/zero | zstd -q >frame
	for _ in $(seq 100); do cat frame; done >$dir/rollout-2026-03-04T05-06-07-11111111-2222-4333-8444-555555555555.jsonl.zst
	contains "$(capped 600 sesfs cat errors.log)" "more than 2000 times its size"
}
