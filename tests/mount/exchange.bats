#!/usr/bin/env bats
# export, import and resume. The agents are stand-ins that print how they were started.

load common

AGENTS=(claude-code codex pi gemini-cli opencode vibe tars nanocoder logician)

# A session with a call, its result and an image, whose path it prints.
rich_session() {
	sesfs import - <<-'END'
		{"role": "user", "content": [{"type": "text", "text": "What is \"this\"?\n## user"}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}]}
		{"role": "assistant", "content": "Looking.", "model": "demo-1", "tool_calls": [{"id": "c1", "name": "read", "arguments": {"path": "a b"}}]}
		{"role": "tool", "tool_call_id": "c1", "tool_name": "read", "content": "naïve ☃"}
		{"role": "assistant", "content": "A snowman."}
	END
}

# shape PATH [OPTION...]: what every format can hold of a position.
shape() {
	sesfs cat "$1/messages.jsonl" "${@:2}" |
		gojq -c '{role, content: (.content | sub("\\s*\\[attachment left out.*"; "")), calls: [.tool_calls[]? | {name, arguments}]}'
}

says() {
	sesfs cat "$1/messages.jsonl" "${@:2}" | gojq -sj 'map(.content | rtrimstr("\n")) | join("|")'
}

store_state() {
	find "$1" -type f -size +0 -printf '%p %s\n' | sort
}

stand_in() {
	mkdir -p bin
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' 'echo "in $PWD"' 'printf "[%s]" "$@"' 'echo' 'exit ${STATUS:-0}' >"bin/$1"
	chmod +x "bin/$1"
	PATH=$HOME/bin:$PATH
}

@test "a reply of many parallel calls is read back from each agent with every call and result once" {
	local session format
	session=$(jq -cn '[range(200) | "c\(.)"] as $ids |
		{role: "user", content: "Look everywhere."},
		{role: "assistant", content: "Looking.", tool_calls: ($ids | map({id: ., name: "read", arguments: {path: .}}))},
		($ids[] | {role: "tool", tool_call_id: ., content: "found \(.)"})' | sesfs import -)
	for format in "${AGENTS[@]}"; do
		echo "$format"
		sesfs export "$session" --format "$format" --to "out/$format"
		sesfs cat last/messages.jsonl --store other --source "$format=out/$format" >read.jsonl
		equal "$(jq -r '.tool_calls[]?.arguments.path' read.jsonl)" "$(seq -f c%g 0 199)"
		equal "$(jq -r 'select(.role == "tool").content' read.jsonl)" "$(seq -f 'found c%g' 0 199)"
	done
}

@test "numbers keep their text through import, a save, the journal and every export" {
	local numbers='[100000000000000000001,-9223372036854775809,-0,1.10,1e400]' session format file
	session=$(sesfs import - <<-END
		[{"role": "user", "content": "Add.", "mine": $numbers},
		 {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "add", "arguments": "{\"n\": $numbers}"}}]},
		 {"role": "tool", "tool_call_id": "c1", "content": "no"}]
	END
	)
	contains "$(sesfs cat "$session/messages.jsonl")" "\"mine\":$numbers"
	for format in "${AGENTS[@]}"; do
		echo "$format"
		file=$(sesfs export "$session" --format "$format" --to "out/$format")
		contains "$(sesfs cat "$(sesfs import "$file" --store "$format")/messages.jsonl" --store "$format")" "{\"n\":$numbers}"
	done
	mount_sesfs
	sed -i s/100000000000000000001/100000000000000000002/ "$MNT/$session/messages.jsonl"
	contains "$(cat "$MNT/$session/messages.jsonl")" "{\"n\":${numbers/0001/0002}}"
}

@test "every format comes back through import, under any name, and twice adds nothing" {
	local session format file imported before
	session=$(rich_session)
	for format in "${AGENTS[@]}" openai anthropic sesfs; do
		echo "$format"
		file=$(sesfs export "$session" --format "$format" --to "out/$format")
		cp "$file" "lone-$format"
		for file in "$file" "lone-$format"; do
			rm -rf other
			imported=$(sesfs import "$file" --store other)
			[ "$format" = tars ] || equal "$(shape "$imported" --store other)" "$(shape "$session")"
			contains "$(says "$imported" --store other)" "naïve ☃|A snowman."
			before=$(store_state other)
			contains "$(sesfs import "$file" --store other 2>&1)" "nothing in it is new"
			equal "$(store_state other)" "$before"
		done
	done
}

@test "an agent's export is read by --source, and says where it came from" {
	claude_session aaaa one two three
	local format
	for format in "${AGENTS[@]}"; do
		echo "$format"
		sesfs export aaaa/@2 --format "$format" --to "out/$format"
		equal "$(says last --no-discover --source "$format=out/$format")" "one|two"
		equal "$(sesfs list --json --no-discover --source "$format=out/$format" | jq -r '.[].parent')" aaaa
	done
	is_absent "$STORE/sessions"
}

@test "Markdown comes back as text, with its attachments beside it, and overwrites nothing" {
	local session file imported
	session=$(rich_session)
	file=$(sesfs export "$session" --format markdown --to out)
	equal "$(cat "$file")" "$(sesfs cat "$session/transcript.md")"
	equal "$(base64 out/attachments/*)" iVBORw0KGgo=
	equal "$(sesfs export "$session" --format markdown --to out)" "${file%.md}-2.md"
	imported=$(sesfs import "$file")
	equal "$(sesfs cat "$imported/messages.jsonl" | jq -sc 'map(.role)')" '["user","assistant","tool","assistant"]'
	contains "$(says "$imported")" $'What is "this"?\n## user'
	sed 's/$/\r/' "$file" | iconv -t UTF-16 >windows.txt
	equal "$(sesfs import windows.txt)" "$imported"
}

@test "the request bodies have the shapes that the services take" {
	local session
	session=$(rich_session)
	sesfs export "$session" --format openai | jq -e '.messages |
		.[0].content[1].image_url.url == "data:image/png;base64,iVBORw0KGgo=" and
		.[1].tool_calls == [{id: "c1", type: "function", function: {name: "read", arguments: "{\"path\":\"a b\"}"}}] and
		.[2] == {role: "tool", tool_call_id: "c1", content: "naïve ☃"}'
	sesfs export "$session/@2" --format anthropic | jq -e '.messages |
		map(.role) == ["user", "assistant", "user"] and
		.[0].content[1].source == {type: "base64", media_type: "image/png", data: "iVBORw0KGgo="} and
		.[1].content[1] == {type: "tool_use", id: "c1", name: "read", input: {path: "a b"}} and
		(.[2].content[0] | .tool_use_id == "c1" and .is_error)'
	session=$(printf '## system\nBe brief.\n## user\nHi\n' | sesfs import -)
	sesfs export "$session" --format anthropic | jq -e '(.system[0].text | startswith("Be brief.")) and (.messages | length) == 1'
}

@test "an archive holds branches, bookmarks, notes and attachments, and a later one adds to it" {
	local session dir file
	session=$(rich_session)
	mount_sesfs
	dir=$MNT/$session
	mkdir "$dir/branches/idea" "$dir/bookmarks/mark"
	echo 1 >"$dir/bookmarks/mark/tip"
	echo more >"$dir/branches/idea/append/user"
	echo why >"$dir/branches/idea/note"
	ln -sfn branches/idea "$dir/current"
	echo '{"tags": ["t"]}' >"$dir/meta.json"
	sesfs export "$session" --format sesfs >first
	equal "$(sesfs import first --store other)" "$session"
	for file in meta.json messages.jsonl note bookmarks/mark/tip branches/main/transcript.md; do
		equal "$(sesfs cat "$session/$file" --store other)" "$(cat "$dir/$file")"
	done
	file=$(ls "$dir/attachments/")
	equal "$(sesfs cat "$session/attachments/$file" --store other | base64)" iVBORw0KGgo=
	echo later >"$dir/append/assistant"
	sesfs export "$session" --format sesfs | sesfs import - --store other
	sesfs import first --store other
	contains "$(says "$session" --store other)" "more|later"
	equal "$(sesfs ls "$session/branches" --store other | sort | paste -sd' ')" "idea main"
}

@test "an archive of an agent's session keeps its ids and branches" {
	claude_session aaaa one two three
	claude_say aaaa other m2 user "another way"
	sesfs export aaaa --format sesfs >archive
	contains "$(sesfs import archive 2>&1)" "nothing in it is new"
	local file
	sesfs import archive --store other --no-discover
	for file in messages.jsonl tree.txt; do
		equal "$(sesfs cat "aaaa/$file" --store other --no-discover)" "$(sesfs cat "aaaa/$file")"
	done
	equal "$(sesfs list --json --store other --no-discover | jq '.[] | del(.kept)')" "$(sesfs list --json | jq '.[] | del(.kept)')"
}

@test "another version of an agent's session is imported as a branch" {
	claude_session aaaa one two three
	cp "$(claude_file aaaa)" copy
	sed -i 3d "$(claude_file aaaa)"
	sesfs import copy
	equal "$(says aaaa)" "one|two"
	equal "$(says aaaa/branches/imported-1)" "one|two|three"
}

# refused TEXT CAUSE
refused() {
	printf %s "$1" >bad
	fails sesfs import bad 2>cause
	contains "$(cat cause)" "$2"
}

@test "what cannot be imported is refused with its cause, and adds nothing" {
	claude_session aaaa one two
	sesfs export aaaa --format sesfs >archive
	rm -r .claude
	refused "" "no session that sesfs knows"
	refused "just words" "no session that sesfs knows"
	refused '{"messages": []}' "no messages"
	refused '{"messages": [{"role": "user", "content": "a"}, {"role": "x", "content": "b"}]}' 'message 2: "role"'
	refused $'{"messages": [\n{"role": "user",' "line 2"
	refused $'## user\ncaf\xe9' "line 2: the byte 0xe9"
	refused "$(head -3 archive)" "cut short"
	refused "$(sed 2d archive)" 'line 2: "parent"'
	refused "$(sed '1s/"id":"aaaa"/"id":"..\/x"/' archive)" "unfit"
	refused "$(sed '1s/:1,/:2,/' archive)" "later version"
	is_absent "$STORE/sessions"
}

@test "export names the formats, and warns of what is left out" {
	claude_session aaaa one two
	run -2 sesfs export aaaa --format vlinder
	contains "$output" "qwen-code, markdown"
	local session
	session=$(rich_session)
	contains "$(sesfs export "$session" --format tars --to out 2>&1)" "TARS cannot hold image/png"
	mount_sesfs
	echo '{"temperature": 0.5}' >"$MNT/$session/settings.json"
	echo '{"tasks": [{"id": "1", "title": "Look", "status": "pending"}]}' >"$MNT/$session/plan.json"
	run -0 sesfs export "$session" --format codex --to out
	contains "$output" 'the setting "temperature" was left out'
	contains "$output" "the plan was left out"
}

@test "the agent's own tip resumes in place, in its directory, by any of its names" {
	stand_in claude
	claude_session aaaa1111 one two
	local dir="$HOME/it's \$(here)" name
	mkdir "$dir"
	jq -c --arg dir "$dir" '.cwd = $dir' "$(claude_file aaaa1111)" >edited
	mv edited "$(claude_file aaaa1111)"
	for name in last 1 aaaa aaaa/@2 aaaa/branches/main; do
		equal "$(sesfs resume "$name")" "in $dir"$'\n[--resume][aaaa1111]'
	done
	equal "$(sh -c "$(sesfs resume last --print)")" "$(sesfs resume last)"
	equal "$(find .claude -type f | wc -l)" 1
	run -7 env STATUS=7 sesfs resume last
	mkdir $'two\nlines\e'
	equal "$(bash -c "$(sesfs resume last --print --cwd $'two\nlines\e')")" "$(sesfs resume last --cwd $'two\nlines\e')"
	equal "$(sesfs resume last --print --cwd $'two\nlines\e' | wc -l)" 1
}

@test "any other position is exported first, as is a kept session that the agent has deleted" {
	stand_in claude
	claude_session aaaa one two three
	local id
	id=$(sesfs resume aaaa/@2 | sed -n 's/^\[--resume\]\[\(.*\)\]$/\1/p')
	equal "$(says "$id")" "one|two"
	equal "$(sesfs cat "$id/meta.json" | jq -r '.parent, .cwd' | paste -sd' ')" "aaaa $HOME"
	sesfs keep aaaa
	rm -r .claude
	id=$(sesfs resume aaaa | sed -n 's/^\[--resume\]\[\(.*\)\]$/\1/p')
	[ "$id" != aaaa ]
	equal "$(says "$id")" "one|two|three"
}

@test "resuming in another agent warns of what does not carry over" {
	stand_in pi
	stand_in opencode
	local session
	session=$(rich_session)
	run -0 sesfs resume "$session" --in pi
	contains "$output" "the model demo-1 does not carry over"
	contains "$output" "the tools do not carry over"
	contains "$output" "[--session][$(find "$HOME/.pi" -name '*.jsonl')]"
	equal "$(sesfs resume "$session" --in opencode | grep -o '^\[[a-z-]*\]' | paste -sd' ')" "[import] [--session]"
	run -1 env STATUS=1 sesfs resume "$session" --in opencode
	contains "$output" "opencode import\` failed"
	[[ $output != *--session* ]]
}

@test "resume says what is missing, and then writes nothing" {
	claude_session aaaa one two
	run -1 env PATH="$SESFS_BUILD" sesfs resume aaaa --in codex
	contains "$output" "Codex is not installed"
	is_absent .codex
	contains "$(sesfs resume aaaa --print 2>&1)" "/srv/demo is gone"
	fails_saying "no known command" sesfs resume aaaa --in zed
	fails_saying "no session has the number 9" sesfs resume 9
	fails_saying "--in claude-code" -2 sesfs resume "$(rich_session)"
	run -2 sesfs resume </dev/null
}

# pick ANSWER...: runs `sesfs resume` on a terminal.
pick() {
	printf '%s\n' "$@" | timeout 30 script -qec 'sesfs resume --print' /dev/null | tr -d '\r'
	return "${PIPESTATUS[1]}"
}

@test "the list puts this directory first, and can be filtered and paged" {
	local n shown
	claude_session here "from here"
	sed -i "s|/srv/demo|$HOME|" "$(claude_file here)"
	claude_session s10 "topic 10" reply
	for n in $(seq 11 27); do
		sed "s/s10/s$n/g; s/topic 10/topic $n/" "$(claude_file s10)" >"$(claude_file "s$n")"
	done
	shown=$(fails pick q)
	contains "$(grep -m1 -A1 NAME <<<"$shown")" "19  2026-03-04-from-here"
	equal "$(grep -c topic <<<"$shown")" 14
	equal "$(pick n q | grep -c topic)" 18
	equal "$(pick '/TOPIC 1' q | grep -c topic)" $((14 + 10))
	contains "$(pick 99 19)" "claude --resume here"
}

@test "every kind of export recovers from a damaged cache" {
	local format
	claude_session aaaa "the first of two messages" two
	for format in openai sesfs markdown pi; do
		sesfs cat aaaa/transcript.md >/dev/null
		sed -i 's/the first of/the worst of/' .cache/sesfs/parsed/*
		contains "$(cat "$(sesfs export aaaa --format "$format" --to out)")" "the first of two"
	done
}

@test "a lone Nanocoder file keeps its id" {
	echo '{"id": "nano-1", "lastAccessedAt": "2026-03-04T05:00:00Z", "messages": [{"role": "user", "content": "go"}]}' >lone.json
	sesfs import lone.json
	equal "$(sesfs list --json | jq -r '.[].id')" nano-1
}
