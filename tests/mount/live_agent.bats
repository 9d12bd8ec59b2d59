#!/usr/bin/env bats
# What readers and editors get while an agent is writing.

load common

# block UUID PARENT JSON: one block of the reply "r" in the session "live".
block() {
	jq -cn --arg uuid "$1" --arg parent "$2" --argjson block "$3" '
		{type: "assistant", uuid: $uuid, parentUuid: $parent, timestamp: (now | todate),
		 message: {id: "r", role: "assistant", content: [$block]}}' >>"$(claude_file live)"
}

call() {
	block "$1" "$2" "{\"type\": \"tool_use\", \"id\": \"$1\", \"name\": \"Bash\", \"input\": {\"command\": \"ls\"}}"
}

shows() {
	grep -q "$1" "$MNT/by-id/live/transcript.md"
}

@test "every way of reading is right while others hold, follow and edit a session that an agent writes" {
	local seed
	mount_sesfs
	for seed in ${SESFS_REPLAYS:-1 2}; do
		timeout "$BATS_TEST_TIMEOUT" python3 "$BATS_TEST_DIRNAME/replay.py" "$MNT" "$seed"
	done
}

@test "followers of messages.jsonl get a reply once, and whole" {
	claude_session live one
	mount_sesfs
	local file=$MNT/by-id/live/messages.jsonl
	timeout 100 tail -s 0.05 -n +1 -f "$file" >tailed 3>&- &
	local tail=$!
	timeout 100 sesfs cat --follow by-id/live/messages.jsonl >followed 3>&- &
	local follower=$!
	eventually grep -q one tailed
	eventually grep -q one followed
	block b1 m1 '{"type": "thinking", "thinking": "hmm"}'
	eventually shows hmm
	call c1 b1
	eventually shows c1
	call c2 c1
	eventually shows c2
	claude_say live m5 c2 user two
	claude_say live m6 m5 assistant "the last word"
	eventually shows "last word"
	eventually cmp tailed "$file"
	eventually cmp followed "$file"
	stop "$tail" "$follower"
	equal "$(jq '.tool_calls | length' tailed | paste -sd' ')" "0 2 0 0"
}

@test "a watch on a file hears of every change, whoever holds it" {
	claude_session live one
	mount_sesfs
	local file=$MNT/by-id/live/transcript.md n
	timeout 100 inotifywait -m -e modify "$file" >events 2>started 3>&- &
	local watcher=$!
	eventually grep -q established started
	exec 5<"$file"
	for n in 2 3 4; do
		: >events
		claude_say live "m$n" "m$((n - 1))" user "text $n"
		eventually shows "text $n"
		eventually grep -qa MODIFY events
		[ "$n" -lt 3 ] || exec 5<&-
	done
	stop "$watcher"
}

@test "a watch on a directory hears of every change, whoever looks at the file meanwhile" {
	mount_sesfs
	new_session s one
	local dir n
	for dir in "$MNT/all/s" "$MNT/all/s/branches/main"; do
		cat "$dir/transcript.md" >/dev/null
		timeout 100 inotifywait -m -e modify "$dir" >>events 2>started 3>&- &
		local watcher=$!
		eventually grep -q established started
		for n in 1 2 3; do
			: >events
			echo "$n" >"$MNT/all/s/append/user"
			[ -s "$dir/transcript.md" ]
			eventually grep -q "MODIFY transcript.md" events
		done
		stop "$watcher"
		rm started
	done
}

@test "a follower that waits for inotify is woken when the last reply settles" {
	claude_session live one
	mount_sesfs
	local file=$MNT/by-id/live/messages.jsonl
	exec 5<"$file"
	timeout 100 inotifywait -m -e modify "$file" 2>started 3>&- > >(while read -r _; do cat <&5; done >followed 3>&-) &
	local watcher=$!
	eventually grep -q established started
	claude_say live m2 m1 assistant "the last word"
	eventually grep -q "last word" followed
	stop "$watcher"
	exec 5<&-
}

@test "an idle reader does not stand in the way of lchmod, or between writers' locks" {
	mount_sesfs
	new_session s one
	exec 5<"$MNT/all/s/transcript.md"
	run -0 timeout 60 python3 - "$MNT/all/s/transcript.md" <<'END'
import fcntl, os, sys

path = sys.argv[1]
os.chmod(f"/proc/self/fd/{os.open(path, os.O_PATH)}", 0o600)
held = os.open(path, os.O_RDONLY)
fcntl.lockf(os.open(path, os.O_WRONLY), fcntl.LOCK_EX)
if os.fork():
    os.wait()
else:
    fcntl.lockf(os.open(path, os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
END
	exec 5<&-
	contains "$output" BlockingIOError
}

@test "a descriptor that is handed on, or opened again, still grows" {
	claude_session live one
	mount_sesfs
	local file=$MNT/by-id/live/transcript.md
	exec 5<"$file"
	claude_say live m2 m1 user "$(seq 3000)"
	eventually shows 3000
	python3 -c 'import mmap, sys; sys.stdout.buffer.write(mmap.mmap(5, 0, prot=mmap.PROT_READ))' | cmp - "$file"
	cmp /dev/fd/5 "$file"
	exec 5<&-
}

@test "flock excludes across the versions and the opens of a file" {
	claude_session live one
	mount_sesfs
	local file=$MNT/by-id/live/transcript.md
	exec 5<"$file"
	flock 5
	claude_say live m2 m1 user two
	eventually shows two
	run -75 timeout 30 flock -E 75 -n "$file" true
	run -75 timeout 30 flock -E 75 -w 0.1 "$file" true
	timeout 30 flock -s "$file" touch granted 3>&- 5<&- &
	local waiter=$!
	flock -s 5
	wait "$waiter"
	[ -e granted ]
	exec 5<&-
	timeout 60 python3 - "$file" <<'END'
import fcntl, sys

for _ in range(500):
    with open(sys.argv[1]) as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
END
}

@test "a rewrite in place that also lengthens the file shows, and stays" {
	local file
	file=$(claude_file live)
	claude_session live "$(seq 3000)" hunter2 "$(seq 3000)"
	mount_sesfs
	shows hunter2
	claude_say live m4 m3 assistant four # from here on it counts as in use
	eventually shows four
	{
		sed s/hunter2/XXXXXXX/ "$file"
		echo '{"type": "progress"}'
	} >scrubbed
	dd if=scrubbed of="$file" bs=1M conv=notrunc status=none
	eventually shows XXXXXXX
	sesfs unmount
	equal "$(sesfs cat live | grep -e hunter2 -e XXXXXXX)" XXXXXXX
}
