#!/usr/bin/env bats
# A mount follows the agents' files as they change, and takes writes on the sessions of each.

load common

teardown() {
	exec 7>&-
	[ -z "${STOPPED:-}" ] || kill -CONT "$STOPPED"
	[ -z "${STARTED:-}" ] || kill "$STARTED" 2>/dev/null || true
	[ -z "${STARTED:-}" ] || wait "$STARTED" || true
	clean_up
}

# says ID TEXT
says() {
	equal "$(said "$MNT/by-id/$1")" "$2"
}

# has ID FIELD VALUE
has() {
	equal "$(jq -r ".$2" "$MNT/by-id/$1/meta.json")" "$3"
}

is_gone() {
	is_absent "$MNT/by-id/$1"
}

# put FILE LINE...: adds lines, in which ' stands for ".
put() {
	local file=$1
	shift
	mkdir -p "${file%/*}"
	printf '%s\n' "$@" | tr "'" '"' >>"$file"
}

ROLLOUT=.codex/sessions/2026/03/04/rollout-2026-03-04T05-06-07-codex.jsonl

codex_says() {
	[ -e "$ROLLOUT" ] || put "$ROLLOUT" "{'type':'session_meta','payload':{'id':'codex','cwd':'/srv'}}"
	put "$ROLLOUT" "{'type':'response_item','payload':{'type':'message','role':'user','content':'$1'}}"
}

DATABASE=.local/share/opencode/opencode.db

sql() {
	sqlite3 -cmd '.timeout 10000' "$DATABASE" "$@"
}

opencode_schema() {
	mkdir -p "${DATABASE%/*}"
	sql >/dev/null "PRAGMA journal_mode = WAL;
		CREATE TABLE session(id, time_updated); INSERT INTO session VALUES('opencode', 1);
		CREATE TABLE message(id, session_id, time_created, time_updated, data);
		CREATE TABLE part(id, message_id, session_id, time_created, time_updated, data)"
}

# opencode_message NUMBER TEXT: prints the SQL.
opencode_message() {
	echo "BEGIN; INSERT INTO message VALUES('m$1', 'opencode', $1, $1, json_object('role', 'user'));
		INSERT INTO part VALUES('p$1', 'm$1', 'opencode', $1, $1, json_object('type', 'text', 'text', '$2'));
		COMMIT;"
}

# vlinder_commits HISTORY
vlinder_commits() {
	local repo=.vlinder/conversations file=2026-03-04T05-06-07Z_notes_vlinder.json
	[ -d $repo ] || git init -qb main $repo
	rm -f $repo/$file
	put $repo/$file "{'open':null,'session':'vlinder','agent':'notes','history':[$1]}"
	git -C $repo add -A
	git -C $repo -c user.name=test -c user.email=test@example.org commit -qm $'agent\n\nSession: vlinder'
}

# logician_session DIR
logician_session() {
	put "$1/.logician/sessions/sessions/logician/meta.json" "{'id':'logician','version':3}"
	put "$1/.logician/sessions/sessions/logician/messages.jsonl" \
		"{'type':'message','id':'a','message':{'role':'user','content':'one'}}"
}

# pi_session CWD
pi_session() {
	put .pi/agent/sessions/--srv--/2026_pi-1.jsonl "{'type':'session','version':3,'id':'pi-1','cwd':'$1'}" \
		"{'type':'message','id':'a','message':{'role':'user','content':'one'}}"
}

NANOCODER=7c1e5a90-3b2d-4f6e-9a41-0d8c2b7e6f13
EVERY_AGENT=(claude codex pi-1 gemini opencode vibe tars "$NANOCODER" logician vlinder)

# A session of each agent, in its usual place, that says "one".
every_agent() {
	local prompt="{'role':'user','content':'one'}" vibe=.vibe/logs/session/session_20260304_050607_vibe
	claude_session claude one
	codex_says one
	pi_session /srv
	put .gemini/tmp/demo/chats/session-1.jsonl "{'sessionId':'gemini','projectHash':'h'}" \
		"{'id':'a','type':'user','content':'one'}"
	opencode_schema
	opencode_message 1 one | sql
	put $vibe/meta.json "{'session_id':'vibe'}"
	put $vibe/messages.jsonl "$prompt"
	put .tars/workspace/sessions/sessions.json "{'tars':{'id':'tars'}}"
	put .tars/workspace/sessions/tars.jsonl "$prompt"
	put ".local/share/nanocoder/sessions/$NANOCODER.json" "{'id':'$NANOCODER','messages':[$prompt]}"
	logician_session .
	vlinder_commits "{'user':'one','submission':'s1'}"
}

@test "of an appended file only the new bytes are parsed" {
	claude_session live one two
	mount_sesfs
	says live "one|two"
	claude_say live m3 m2 user three # from here on it counts as in use
	eventually says live "one|two|three"
	# Parsing it whole would make a new file in the cache.
	before=$(ls -i "$HOME/.cache/sesfs/parsed")
	claude_say live m4 m3 assistant four
	eventually says live "one|two|three|four"
	equal "$(ls -i "$HOME/.cache/sesfs/parsed")" "$before"
}

@test "a file that is rewritten, replaced, moved or deleted" {
	claude_session live one two
	file=$(claude_file live)
	mount_sesfs
	says live "one|two"
	text=$(sed s/two/TWO/ "$file")
	echo "$text" >"$file"
	eventually says live "one|TWO"
	sed -i 2d "$file"
	eventually says live one
	mv "${file%/*}" .claude/projects/-srv-moved
	eventually has live source "$HOME/.claude/projects/-srv-moved/live.jsonl"
	claude_say live m2 m1 assistant later
	cat "$file" >>.claude/projects/-srv-moved/live.jsonl
	rm "$file"
	eventually says live "one|later"
	rm .claude/projects/-srv-moved/live.jsonl
	eventually is_gone live
	prints_nothing names "$MNT/all"
}

@test "a half-written record waits for its end, and a half-written document for the next" {
	chat=.gemini/tmp/demo/chats/session-1.json
	put $chat "{'sessionId':'gemini','messages':[{'id':'a','type':'user','content':'one'}]}"
	claude_session live one
	mount_sesfs
	says gemini one
	claude_say live m2 m1 assistant two
	printf '{"type":"user","uuid":"m3","parentUuid":"m2","message":{"content":"thr' >>"$(claude_file live)"
	eventually says live "one|two"
	echo 'ee"}}' >>"$(claude_file live)"
	eventually says live "one|two|three"
	prints_nothing cat "$MNT/errors.log"

	echo '{"sessionId":"gemini","messages":[{"id":"a","type":"user","content":"one"},' >$chat
	eventually grep -q session-1.json "$MNT/errors.log"
	says gemini one
	put $chat "{'id':'b','type':'gemini','content':'two'}]}"
	eventually says gemini "one|two"
	prints_nothing cat "$MNT/errors.log"
}

@test "a Codex thread that is named, compressed, resumed and archived" {
	codex_says one
	mount_sesfs
	says codex one
	put .codex/session_index.jsonl "{'id':'codex','thread_name':'First'}"
	eventually has codex title First
	put .codex/session_index.jsonl "{'id':'codex','thread_name':'Second'}"
	eventually has codex title Second
	zstd -q --rm "$ROLLOUT"
	eventually has codex source "$HOME/$ROLLOUT.zst"
	says codex one
	zstd -qd --rm "$ROLLOUT.zst"
	codex_says two
	eventually says codex "one|two"
	mkdir .codex/archived_sessions
	mv "$ROLLOUT" .codex/archived_sessions
	eventually has codex source "$HOME/.codex/archived_sessions/${ROLLOUT##*/}"
	says codex "one|two"
}

@test "writes to Codex's own databases cause no scan" {
	codex_says one
	head -c 4000000 /dev/zero | tr '\0' ' ' >.codex/session_index.jsonl # a scan reads this
	claude_session live one
	mount_sesfs
	says codex one
	pid=$(daemon_pid)
	before=$(total_of rchar "/proc/$pid/io")
	echo busy >.codex/state_5.sqlite-wal
	for turn in 2 3; do # by the second, all that came with the first has been done
		claude_say live m$turn m$((turn - 1)) user "turn $turn"
		eventually grep -q "turn $turn" "$MNT/by-id/live/transcript.md"
	done
	after=$(total_of rchar "/proc/$pid/io")
	[ $((after - before)) -lt 1000000 ]
}

@test "each agent's store is found when it appears, and again after it was removed" {
	mount_sesfs
	for _ in 1 2; do
		every_agent
		for id in "${EVERY_AGENT[@]}"; do eventually says "$id" one; done
		mkdir old
		mv .claude .codex .pi .gemini .vibe .tars .logician .vlinder .local/share/{opencode,nanocoder} old
		for id in "${EVERY_AGENT[@]}"; do eventually is_gone "$id"; done
		rm -rf old
	done
}

@test "a database that cannot be read for a while keeps its sessions, and is read again" {
	opencode_schema
	opencode_message 1 one | sql
	mount_sesfs
	says opencode one
	cp "$DATABASE" sound.db.new
	printf 'not a database' | dd of="$DATABASE" conv=notrunc status=none
	eventually grep -q '"cause"' "$MNT/status.json"
	says opencode one
	DATABASE=sound.db.new sql "$(opencode_message 2 two)"
	mv sound.db.new "$DATABASE"
	eventually says opencode "one|two"
}

@test "a Logician store is found when it appears in a known working directory" {
	mkdir project
	mount_sesfs
	pi_session "$HOME/project"
	eventually says pi-1 one
	logician_session project
	eventually says logician one
}

@test "an agent that works inside the mount does not make it wait for itself" {
	pi_session "$MNT/all"
	mount_sesfs
	says pi-1 one
	new_session mine one
	put "$(claude_file live)" "{'type':'user','uuid':'a','cwd':'$MNT/all/mine','message':{'content':'one'}}"
	eventually says live one
	claude_say live b a assistant two
	eventually says live "one|two"
}

@test "OpenCode's log is followed while OpenCode has the database open" {
	opencode_schema
	mount_sesfs
	mkfifo commands
	# A slow disk: a commit shows only after its flush, when the last write is long past.
	strace -o /dev/null -e inject=fsync,fdatasync:delay_exit=100000 \
		sqlite3 -cmd '.timeout 10000' "$DATABASE" <commands 3>&- &
	STARTED=$!
	exec 7>commands
	opencode_message 1 one >&7
	eventually says opencode one
	opencode_message 2 tw >&7
	eventually says opencode "one|tw"
	echo "UPDATE part SET data = json_set(data, '\$.text', 'two') WHERE id = 'p2';" >&7
	eventually says opencode "one|two"
	[ -s "$DATABASE-wal" ]
	exec 7>&-
	wait "$STARTED"
	opencode_message 3 three | sql
	eventually says opencode "one|two|three"
}

@test "Vlinder's commits and branches are followed" {
	first="{'user':'one','submission':'s1'}"
	vlinder_commits "$first"
	mount_sesfs
	says vlinder one
	vlinder_commits "$first,{'agent':'two'}"
	eventually says vlinder "one|two"
	git -C .vlinder/conversations checkout -qb tries/other HEAD~
	vlinder_commits "$first,{'agent':'other'}"
	eventually says vlinder "one|other"
	equal "$(said "$MNT/by-id/vlinder/branches/git-main")" "one|two"
	git -C .vlinder/conversations gc -q
	vlinder_commits "$first,{'agent':'other'},{'user':'more','submission':'s2'}"
	eventually says vlinder "one|other|more"
}

@test "tail -f shows each new message once" {
	claude_session live one
	mount_sesfs
	timeout 60 tail -n +1 -f "$MNT/by-id/live/transcript.md" >seen 3>&- &
	STARTED=$!
	eventually grep -qx one seen
	claude_say live m2 m1 assistant two
	eventually grep -qx two seen
	claude_say live m3 m2 user three
	eventually cmp seen "$MNT/by-id/live/transcript.md"
	eventually grep -qx three seen
	cmp seen "$MNT/by-id/live/transcript.md"
}

@test "a change is not missed when the queue of events overflows" {
	queue=$(cat /proc/sys/fs/inotify/max_queued_events)
	[ "$queue" -le 100000 ] || skip "the queue is too long to fill"
	claude_session live one
	codex_says one
	mount_sesfs
	says live one
	STOPPED=$(daemon_pid)
	kill -STOP "$STOPPED"
	awk -v n="$queue" 'BEGIN { while (n-- >= 0) { file = ".codex/noise" n % 2; print >file; fflush(file) } }'
	claude_say live m2 m1 assistant two
	kill -CONT "$STOPPED"
	eventually says live "one|two"
}

# Runs in a user namespace, whose limit on watches is its own.
without_watches() {
	set -e
	echo 0 >/proc/sys/user/max_inotify_watches
	trap 'timeout 30 sesfs unmount "$MNT"' EXIT
	timeout 60 sesfs mount
	eventually sh -c "sesfs status | grep 'polling: inotify has run out of watches'"
	claude_session live one
	eventually says live one
	echo 1000 >/proc/sys/user/max_inotify_watches
	eventually jq -e '.watching == "inotify"' "$MNT/status.json"
	claude_say live m2 m1 assistant two
	eventually says live "one|two"
}

@test "without watches it polls and says so, until there are some again" {
	need_fuse
	mkdir "$MNT"
	unshare -Urm mount -t tmpfs none "$MNT" || skip "user namespaces are not available here"
	export -f without_watches eventually contains equal says said claude_session claude_say claude_file
	unshare -Urm bash -c without_watches 3>&-
}

@test "an idle mount does not wake" {
	every_agent
	mount_sesfs
	pid=$(daemon_pid)
	eventually test -s .cache/sesfs/catalog
	for _ in {1..15}; do # what the start left to do can fall in the first few
		if sleeps_for 3.5 "$pid"; then return; fi
	done
	false
}

@test "config.json adds sources and switches them off, and status tells what was skipped" {
	every_agent
	mv .codex elsewhere
	mv .pi/agent second
	echo '{"sessionId":' >.gemini/tmp/demo/chats/session-torn.json
	put .config/sesfs/config.json \
		"{'sources':{'claude-code':false,'codex':'~/elsewhere/sessions','pi':['~/none','$HOME/second']}}"
	mount_sesfs
	is_gone claude
	for id in codex pi-1 gemini; do says $id one; done
	report=$(sesfs status)
	contains "$report" "$HOME/elsewhere: 1 session"
	contains "$report" "$HOME/none: not there"
	contains "$report" "skipped $HOME/.gemini/tmp/demo/chats/session-torn.json: line"
	fails grep claude-code <<<"$report"
}

@test "status shows the sources that only the mount was given" {
	claude_session live one
	mv .claude other
	mount_sesfs --source claude-code=other
	contains "$(sesfs status)" "$HOME/other: 1 session"
}

sources_digest() {
	find . -xdev \( -name sesfs -o -path ./sessions \) -prune -o -type f -print0 | sort -z | xargs -0 sha256sum
}

@test "a session of each agent takes appends, forks, bookmarks and saves, and its files stay" {
	every_agent
	before=$(sources_digest)
	mount_sesfs
	for id in "${EVERY_AGENT[@]}"; do
		session=$MNT/by-id/$id
		mkdir "$session/bookmarks/start" "$session/branches/try"
		printf aside >"$session/branches/try/append/assistant"
		printf two >"$session/append/assistant"
		says "$id" "one|two"
		sed -i 's/^one$/uno/' "$session/transcript.md"
		says "$id" "uno|two"
		equal "$(said "$session/branches/try")" "one|aside"
		equal "$(said "$session/bookmarks/start")" one
	done
	codex_says more
	eventually grep -qx more "$MNT/by-id/codex/branches/main/transcript.md"
	says codex "uno|two"
	sed -i '$d' "$ROLLOUT"
	equal "$(sources_digest)" "$before"
}

@test "a prompt written to an untitled session does not rename it" {
	claude_say live m1 "" assistant unasked
	mount_sesfs
	name=$(names "$MNT/all")
	contains "$name" untitled
	printf 'a prompt' >"$MNT/all/$name/append/user"
	says live "unasked|a prompt"
	equal "$(names "$MNT/all")" "$name"
}
