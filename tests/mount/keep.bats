#!/usr/bin/env bats
# keep and clean.

load common
load agents

# Everything that a user sees of a session, but whether it is kept.
looks() {
	local file
	sesfs cat "$1/meta.json" | jq 'del(.kept)'
	for file in messages.jsonl transcript.md tree.txt; do
		sesfs cat "$1/$file"
	done
	sesfs ls "$1/branches"
}

is_kept() {
	local meta
	meta=$(sesfs cat "$1/meta.json") || return 2
	jq -e .kept <<<"$meta" >/dev/null
}

says() {
	sesfs cat "$1/messages.jsonl" | gojq -sj 'map(.content) | join("|")'
}

kept_bytes() {
	cat "$STORE/sessions/$1"/kept/* | wc -c
}

noise() {
	head -c "$1" /dev/urandom | base64 -w0
}

settings() {
	mkdir -p .config/sesfs
	echo "$1" >.config/sesfs/config.json
}

claude_subagent() {
	local dir=$HOME/.claude/projects/-srv-demo/$1/subagents
	mkdir -p "$dir"
	jq -cn --arg session "$1" '{type: "user", uuid: "s1", parentUuid: null, sessionId: $session, agentId: "a1",
		isSidechain: true, timestamp: "2026-03-04T05:00:00Z", message: {role: "user", content: "look around"}}' \
		>"$dir/agent-a1.jsonl"
	echo '{"description": "Scout"}' >"$dir/agent-a1.meta.json"
}

# nanocoder_session UPDATED TEXT...: one JSON document, which the agent rewrites whole.
nanocoder_session() {
	local dir=$HOME/.local/share/nanocoder/sessions updated=$1
	shift
	mkdir -p "$dir"
	jq -n --arg updated "$updated" '{id: "nano-1", createdAt: "2026-03-04T05:00:00Z", lastAccessedAt: $updated,
		messages: ($ARGS.positional | to_entries | map({role: ["user", "assistant"][.key % 2], content: .value}))}' \
		--args "$@" >"$dir/nano-1.json"
}

@test "a kept session looks the same without the agent's files and the cache, subagents included" {
	claude_session aaaa one two three
	claude_say aaaa other m2 user "another way"
	claude_subagent aaaa
	claude_session bbbb unrelated
	local subagent before
	subagent=subagents/$(sesfs ls subagents)
	before=$(looks aaaa && looks "$subagent")
	fails is_kept aaaa
	equal "$(sesfs keep aaaa)" "1 session and 1 subagent kept"
	is_kept aaaa
	fails is_kept bbbb
	equal "$(looks aaaa && looks "$subagent")" "$before"
	rm -r .claude .cache
	equal "$(looks aaaa && looks "$subagent")" "$before"
	equal "$(sesfs list --json | jq length)" 1
}

@test "the original bytes come back, with side files and times, and never over others" {
	claude_session aaaa one two
	printf 'not json \377\r\n' >>"$(claude_file aaaa)"
	claude_subagent aaaa
	local results=.claude/projects/-srv-demo/aaaa/tool-results
	mkdir "$results"
	noise 300 >"$results/big.txt"
	touch -d 2026-01-02 "$results/big.txt"
	sesfs keep --all
	mv .claude original
	sesfs keep aaaa --restore .claude
	diff -r original .claude
	equal "$(date -r "$results/big.txt" +%F)" 2026-01-02
	echo more >>"$(claude_file aaaa)"
	run -1 sesfs keep aaaa --restore .claude
	contains "$output" "exists already"
	equal "$(tail -1 "$(claude_file aaaa)")" more
}

@test "a link out of the agent's directory is not copied" {
	claude_session aaaa one two
	mkdir -p .claude/projects/-srv-demo/aaaa/tool-results
	echo private >notes
	ln -s "$HOME/notes" .claude/projects/-srv-demo/aaaa/tool-results/link
	sesfs keep aaaa
	sesfs keep aaaa --restore back
	equal "$(find back -type f -printf %f)" aaaa.jsonl
}

@test "keeping again costs nothing, and keeping more costs only what is new" {
	claude_session aaaa "$(noise 60000)" two
	sesfs keep aaaa
	local files size
	files=$(find "$STORE" -type f -printf '%p %s\n')
	size=$(kept_bytes aaaa)
	sesfs keep aaaa
	equal "$(find "$STORE" -type f -printf '%p %s\n')" "$files"
	claude_say aaaa m3 m2 user three
	sesfs keep aaaa
	(($(kept_bytes aaaa) - size < 1000))
}

@test "so does a document that is rewritten whole, and growing makes no branch" {
	local long size
	long=$(noise 60000)
	nanocoder_session 2026-03-04T05:00:01Z "$long" "The ans"
	sesfs keep nano-1
	size=$(kept_bytes nano-1)
	nanocoder_session 2026-03-04T06:07:08Z "$long" "The answer" next
	sesfs keep nano-1
	(($(kept_bytes nano-1) - size < 1000))
	equal "$(sesfs ls nano-1/branches)" main
	sesfs keep nano-1 --restore back
	cmp back/nano-1.json .local/share/nanocoder/sessions/nano-1.json
}

@test "what the agent rewrites away stays on a branch" {
	claude_session aaaa one two three four
	sesfs keep aaaa
	sed -i 3,4d "$(claude_file aaaa)"
	claude_say aaaa m5 m2 user instead
	local updated
	updated=$(sesfs cat aaaa/meta.json | jq .updated)
	sesfs keep aaaa
	rm -r .claude
	equal "$(says aaaa)" "one|two|instead"
	equal "$(says aaaa/branches/rewritten-1)" "one|two|three|four"
	equal "$(sesfs cat aaaa/meta.json | jq .updated)" "$updated"
}

@test "a message that the agent edits in place stays on a branch too" {
	claude_session aaaa one two
	sesfs keep aaaa
	sed -i s/two/changed/ "$(claude_file aaaa)"
	sesfs keep aaaa
	equal "$(says aaaa)" "one|changed"
	equal "$(says aaaa/branches/rewritten-1)" "one|two"
}

@test "a session of OpenCode's is kept as messages, and none of its files is copied" {
	opencode_say 1 user one
	opencode_say 2 assistant two
	opencode_say 3 user three
	local before
	before=$(looks ses_demo)
	sesfs keep ses_demo
	is_absent "$STORE/sessions/ses_demo/kept"
	mv .local/share/opencode away
	equal "$(looks ses_demo)" "$before"
	is_kept ses_demo
	mv away .local/share/opencode
	rm -r .local/share/opencode/storage/{message/ses_demo/msg_3.json,part/msg_3}
	opencode_say 4 user instead
	sesfs keep ses_demo
	rm -r .local/share/opencode
	equal "$(says ses_demo)" "one|two|instead"
	equal "$(says ses_demo/branches/rewritten-1)" "one|two|three"
	run -1 sesfs keep ses_demo --restore back
	contains "$output" "only its messages are kept"
}

@test "the first write keeps a session and its subagents" {
	claude_session aaaa one two three
	claude_subagent aaaa
	sesfs fork aaaa/@1 early
	rm -r .claude
	is_kept aaaa
	equal "$(says aaaa)" "one|two|three"
	equal "$(says "subagents/$(sesfs ls subagents)")" "look around"
}

@test "a damaged copy is reported, and made anew while the agent still has the file" {
	claude_session aaaa one two
	sesfs keep aaaa
	truncate -s 20 "$STORE"/sessions/aaaa/kept/*.zst
	mv .claude away
	contains "$(sesfs cat errors.log)" ".zst is damaged"
	fails sesfs keep aaaa --restore back
	prints_nothing find . -path './back/*' -type f
	mv away .claude
	sesfs keep aaaa
	rm -r .claude
	equal "$(says aaaa)" "one|two"
}

@test "mount --keep follows every session, and moves none in time" {
	claude_session aaaa one two
	mount_sesfs --keep
	local dir=$MNT/by-id/aaaa
	eventually jq -e .kept "$dir/meta.json"
	equal "$(stat -Lc %Y "$dir" "$dir/transcript.md" | uniq)" 1772600001
	claude_say aaaa m3 m2 user three
	claude_session bbbb later
	eventually jq -e .kept "$MNT/by-id/bbbb/meta.json"
	eventually has_snapshots aaaa 2
	rm -r .claude
	eventually sesfs_has_no_source
	equal "$(said "$dir")" "one|two|three"
	equal "$(said "$MNT/by-id/bbbb")" later
}

has_snapshots() {
	[ "$(find "$STORE/sessions/$1/kept" -name '*.json' | wc -l)" -ge "$2" ]
}

sesfs_has_no_source() {
	jq -e '[.sources[].sessions] | add == 0' "$MNT/status.json"
}

@test "a plain mount follows only what is kept, and says once who deletes history" {
	claude_session aaaa one
	claude_session bbbb one
	sesfs keep aaaa
	contains "$(mount_sesfs 2>&1)" cleanupPeriodDays
	claude_say aaaa m2 m1 assistant two
	eventually has_snapshots aaaa 2
	timeout 30 sesfs unmount
	is_absent "$STORE/sessions/bbbb"
	run -0 mount_sesfs
	fails contains "$output" cleanupPeriodDays
}

@test "the setting keeps all, as --keep does" {
	claude_session aaaa one
	settings '{"keep": true}'
	run -0 mount_sesfs
	fails contains "$output" cleanupPeriodDays
	eventually jq -e .kept "$MNT/by-id/aaaa/meta.json"
}

listed() {
	sesfs list --json "$@" | jq -j 'map(.id) | sort | join(" ")'
}

@test "clean trashes nothing by default, nor in a dry run" {
	claude_session aaaa one
	sesfs clean
	settings '{"retention": {"max_age_days": 1}}'
	contains "$(sesfs clean --dry-run)" "would trash"
	equal "$(listed)" aaaa
	is_absent "$STORE/sessions/aaaa"
}

@test "clean goes by last use, counts a resume, and only trashes" {
	claude_session aaaa one
	claude_session bbbb one two
	claude_session cccc one two three
	sesfs resume aaaa --print
	settings '{"retention": {"max_count": 2}}'
	contains "$(sesfs clean)" "(max_count)"
	equal "$(listed --trash)" bbbb
	settings '{"retention": {"max_age_days": 7}}'
	sesfs clean
	equal "$(listed)" aaaa
	equal "$(says cccc)" "one|two|three"
	[ -e "$(claude_file bbbb)" ]
}

@test "clean goes by size in the store, and spares what is pinned" {
	claude_session aaaa "$(noise 40000)"
	claude_session bbbb "$(noise 40000)" two
	claude_session cccc "$(noise 40000)" two three
	sesfs keep --all
	mount_sesfs
	echo '{"pinned": true}' >"$MNT/by-id/aaaa/meta.json"
	settings '{"retention": {"max_mib": 0.06}}'
	sesfs clean
	equal "$(listed)" "aaaa cccc"
}

@test "clean removes stale temporary files, and no others" {
	local dir=$STORE/scratch/aaaa/1
	mkdir -p "$dir" "$STORE/sessions/aaaa/kept"
	touch -d '40 days ago' "$dir"/{.old.swp,notes.txt} "$STORE/sessions/aaaa/kept/.sesfs-1.tmp"
	touch "$dir/.new.swp" "$STORE/sessions/aaaa/kept/.sesfs-2.tmp"
	sesfs clean
	equal "$(names "$dir")" ".new.swp notes.txt"
	equal "$(names "$STORE/sessions/aaaa/kept")" .sesfs-2.tmp
}

@test "two conversations with one id are both shown and kept, and an earlier copy is not" {
	local other=$HOME/.claude/projects/other/aaaa.jsonl
	claude_session aaaa "ripe apples"
	mkdir "${other%/*}"
	cp "$(claude_file aaaa)" "$other"
	claude_say aaaa m2 m1 assistant two
	sesfs keep --all
	equal "$(sesfs ls all | wc -l)" 1
	sed -i 's/apples/pears/; s/04:53:20/09:00:00/' "$other"
	sesfs keep --all
	contains "$(sesfs cat by-id/aaaa)" apples
	contains "$(sesfs cat latest)" pears
	contains "$(sesfs resume latest --print)" "claude --resume aaaa"
	rm "$(claude_file aaaa)"
	equal "$(sesfs ls all | wc -l) $(sesfs ls by-id/aaaa/branches) $(sesfs ls latest/branches)" "2 main main"
	prints_nothing sesfs cat errors.log
}

@test "a TARS session is kept with its own row, whatever becomes of the others" {
	local dir=.tars/workspace/sessions before size
	mkdir -p "$dir"
	echo '{"role": "user", "content": "go", "timestamp": "2026-03-04T05:00:00Z"}' | tee "$dir"/{aaaa,bbbb}.jsonl
	echo '{"aaaa": {"title": "Mine", "goal": "win"}, "bbbb": {"title": "Old"}}' >"$dir/sessions.json"
	sesfs keep --all
	before=$(looks aaaa) size=$(kept_bytes aaaa)
	sed -i s/Old/Newer/ "$dir/sessions.json"
	sesfs keep --all
	equal "$(kept_bytes aaaa)" "$size"
	mv .tars/workspace original
	rm -r .cache
	equal "$(looks aaaa)" "$before"
	sesfs keep --all --restore back
	cmp {original,back}/sessions/aaaa.jsonl
	equal "$(jq -S . back/sessions/sessions.json)" "$(jq -S . original/sessions/sessions.json)"
	echo '{,}' >back/sessions/sessions.json
	contains "$(sesfs cat errors.log --source tars=back)" "bad JSON"
}

@test "clean keeps the subagents of more sessions than stay in memory" {
	local n file
	claude_session s0 one
	claude_subagent s0
	for n in $(seq 39); do
		file=$(claude_file "s$n")
		cp "$(claude_file s0)" "$file"
		mkdir -p "${file%.jsonl}/subagents"
		sed "s/s0/s$n/" "${file%/*}/s0/subagents/agent-a1.jsonl" >"${file%.jsonl}/subagents/agent-b$n.jsonl"
	done
	settings '{"retention": {"max_age_days": 1}}'
	(ulimit -n 64 && sesfs clean)
	equal "$(names "$STORE/sessions" | wc -w)" 80
}

@test "reading a kept session stays within the cache's limit" {
	claude_session aaaa "$(noise 60000)"
	sesfs keep aaaa
	rm -r .claude .cache
	settings '{"cache": {"max_mib": 0.01}}'
	sesfs cat aaaa/transcript.md >/dev/null
	prints_nothing names .cache/sesfs/parsed
}
