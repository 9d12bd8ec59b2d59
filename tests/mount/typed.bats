#!/usr/bin/env bats
# What a person typed, in the views; and a store that was written before sesfs showed all of it.

load common

FIXTURE=$BATS_TEST_DIRNAME/../fixtures/corrected
CHAT="/survey north orchard|use a ladder|quinces too|Planned.|graft them|Tidied."

add_agents_file() {
	mkdir -p "$HOME/.claude/projects/-srv-demo"
	cp "$FIXTURE/old.jsonl" "$(claude_file old)"
}

chat_of() {
	sesfs cat "latest/$1/slices/chat.jsonl" | jq -rs 'map(.content) | join("|")'
}

check_old_store() {
	equal "$(sesfs ls latest/branches | sort | xargs)" "early edit-1 main mine talk"
	equal "$(chat_of branches/main)" "$CHAT"
	equal "$(chat_of bookmarks/mark)" "$CHAT"
	equal "$(chat_of branches/mine)" "$CHAT|mine"
	equal "$(chat_of branches/early)" "${CHAT%%|graft*}|early"
	equal "$(chat_of branches/talk)" "${CHAT%%|graft*}"
	equal "$(chat_of branches/edit-1)" "saved|graft them|Tidied."
	equal "$(sesfs cat latest/branches/main/messages.jsonl | grep -oP '^\{"n":\d+,"id":"\K\w+' | grep -cFf "$FIXTURE/ids")" \
		"$(wc -l <"$FIXTURE/ids")"
	for words in "north orchard" "graft them" grafted "tidy up" Planned Tidied; do
		equal "$words $(sesfs cat latest/transcript.md latest/other-branches.md | grep -c "$words")" "$words 1"
	done
	sesfs check
}

@test "a store from before the corrections keeps its ids and branches, and doubles nothing" {
	mkdir -p "$STORE"
	cp -r "$FIXTURE/sessions" "$STORE"
	check_old_store
	add_agents_file
	sesfs keep --all
	check_old_store
	echo later | sesfs append latest/branches/mine
	claude_say old a5 a4 assistant More.
	sesfs keep --all
	equal "$(chat_of branches/main)" "$CHAT|More."
	equal "$(sesfs ls latest/branches | wc -l)" 5
}

@test "where the agent has taken a message out, the old store's branches keep it" {
	mkdir -p "$STORE"
	cp -r "$FIXTURE/sessions" "$STORE"
	add_agents_file
	sed -i s/Planned/Redacted/ "$(claude_file old)"
	contains "$(chat_of branches/early)" "Planned.|early"
	contains "$(chat_of branches/main)" Redacted
}

@test "words typed in a result are the user's in the chat and in a search, and stay in the result" {
	add_agents_file
	equal "$(sesfs cat latest/messages.jsonl | jq -c 'select(.said) | [.role, .said]')" '["tool","use a ladder"]'
	equal "$(sesfs cat latest/slices/chat,user.jsonl | jq -r .content | sed -n 2p)" "use a ladder"
	equal "$(sesfs search --json ladder role:user | jq length)" 1
	equal "$(sesfs search --json proceed role:user | jq length)" 0
	equal "$(sesfs search --json tidy role:user | jq length)" 0
}

@test "an unsent prompt is marked, and is in no context and no export" {
	claude_session aaaa "count pears" "Four."
	echo '{"type":"queue-operation","operation":"enqueue","timestamp":"2026-03-04T04:53:21Z","content":"and figs"}' >>"$(claude_file aaaa)"
	contains "$(sesfs cat latest/branches/unsent)" $'### [unsent]\n\nand figs'
	claude_say aaaa m3 m2 user "now plums"
	equal "$(chat_of current)" "count pears|Four.|and figs|now plums"
	equal "$(sesfs cat latest/context.jsonl | jq -rs 'map(.content) | join("|")')" "count pears|Four.|now plums"
	never_prints figs sesfs export latest --format anthropic
}

# progress UUID ROLE TEXT: reports a message of the subagent a1.
progress() {
	# shellcheck disable=SC2016 # for gojq
	gojq -cn --arg uuid "$1" --arg role "$2" --arg text "$3" '
		{type: "progress", uuid: "p\($uuid)", parentUuid: "m2", isSidechain: false, sessionId: "aaaa", cwd: "/srv/demo",
		 data: {type: "agent_progress", agentId: "a1", message: {type: $role, uuid: $uuid,
			timestamp: "2026-03-04T04:53:30Z", message: {id: $uuid, content: $text, usage: {output_tokens: 5}}}}}' \
		>>"$(claude_file aaaa)"
}

@test "a subagent that only progress reports is a session, unless it has a file of its own" {
	local own=$HOME/.claude/projects/-srv-demo/aaaa/subagents/agent-a1.jsonl
	claude_session aaaa "count pears" "Asking."
	progress s1 user "walk the rows"
	progress s2 assistant "Forty."
	equal "$(sesfs stats --json | jq .total.output_tokens)" 7
	contains "$(sesfs cat by-id/a1)" Forty.
	contains "$(sesfs ls latest/children)" walk-the-rows
	mkdir -p "${own%/*}"
	jq -c 'select(.data).data.message + {isSidechain: true, sessionId: "aaaa"} | .parentUuid = if .uuid == "s2" then "s1" else null end' \
		"$(claude_file aaaa)" >"$own"
	equal "$(sesfs stats --json | jq -c '.total | [.sessions, .output_tokens]')" "[2,7]"
	equal "$(sesfs cat by-id/a1/meta.json | jq -r .source)" "$own"
}

@test "a newer stub with the same id hides nothing" {
	claude_session aaaa "count pears" "Four."
	mkdir "$HOME/.claude/projects/other"
	echo '{"type":"mode","mode":"normal"}' >"$HOME/.claude/projects/other/aaaa.jsonl"
	equal "$(chat_of current)" "count pears|Four."
}

@test "status counts the types that no reader knows" {
	claude_session aaaa "count pears"
	echo '{"type":"whisper","words":"over here"}' >>"$(claude_file aaaa)"
	contains "$(sesfs status)" '1 of the unknown type "whisper"'
	equal "$(sesfs status --json | jq -c '.sources[0].unknown_types')" '{"whisper":1}'
}
