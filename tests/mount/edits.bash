# Sessions that edit files.
# shellcheck disable=SC2016 # for gojq

# claude_add ID FILTER [ARGUMENT...]: adds the record that gojq makes, after the last one.
# CWD, DAY (in March) and AGENT, a subagent's id, may be set.
claude_add() {
	local file count=0
	file=$(claude_file "$1")
	[ -z "${AGENT:-}" ] || file=${file%.jsonl}/subagents/agent-$AGENT.jsonl
	mkdir -p "${file%/*}"
	[ ! -e "$file" ] || count=$(wc -l <"$file")
	echo >>"$HOME/clock"
	gojq -cn --arg session "$1" --arg agent "${AGENT:-}" --arg cwd "${CWD:-/srv/demo}" --argjson n "$count" \
		--argjson time $((1772323200 + ${DAY:-3} * 86400 + $(wc -l <"$HOME/clock"))) "${@:3}" '
		{uuid: "\($agent)m\($n + 1)", parentUuid: (if $n > 0 then "\($agent)m\($n)" else null end), sessionId: $session,
		 cwd: $cwd, timestamp: ($time | todate)} + if $agent == "" then {} else {isSidechain: true, agentId: $agent} end +
		('"$2"')' >>"$file"
}

# asks ID TEXT
asks() {
	claude_add "$1" '{type: "user", message: {role: "user", content: $text}}' --arg text "$2"
}

# calls ID TOOL INPUT [DETAILS [OUTPUT]]: a call and its result. INPUT and DETAILS are filters for gojq, and the details
# "failed" make an error. THOUGHT may be set.
calls() {
	local call
	call=t$(wc -l <"$HOME/clock")
	claude_add "$1" '{type: "assistant", message: {id: $call, role: "assistant", model: "demo-1", content: [
		{type: "text", text: $thought}, {type: "tool_use", id: $call, name: $name, input: '"$3"'}]}}' \
		--arg call "$call" --arg name "$2" --arg thought "${THOUGHT:-On it.}"
	claude_add "$1" "(${4:-null})"' as $details | {type: "user", toolUseResult: $details, message: {role: "user", content: [
		{type: "tool_result", tool_use_id: $call, content: $output, is_error: ($details == "failed")}]}}' \
		--arg call "$call" --arg output "${5:-done}"
}

quoted() {
	gojq -n --arg text "$1" '$text'
}

# writes ID PATH TEXT [BEFORE]
writes() {
	local details='{type: "create"}'
	[ $# -lt 4 ] || details="{type: \"update\", originalFile: $(quoted "$4")}"
	calls "$1" Write "{file_path: $(quoted "$2"), content: $(quoted "$3")}" "$details + {content: $(quoted "$3")}"
}

# edits ID PATH OLD NEW [BEFORE]
edits() {
	calls "$1" Edit "{file_path: $(quoted "$2"), old_string: $(quoted "$3"), new_string: $(quoted "$4")}" \
		"${5+{originalFile: $(quoted "${5:-}")\}}"
}

# codex_patches ID PATCH...: a session in /srv/demo with a call for each. A patch that has FAILS in it does.
codex_patches() {
	local file=$HOME/.codex/sessions/2026/03/04/rollout-2026-03-04T05-06-07-$1.jsonl
	mkdir -p "${file%/*}"
	gojq -cn --arg id "$1" '{type: "session_meta", payload: {id: $id, cwd: "/srv/demo"}},
		{type: "response_item", payload: ({type: "message", role: "user", content: [{type: "input_text", text: "Patch the parser"}]},
		($ARGS.positional | to_entries[] |
		 {type: "custom_tool_call", call_id: "c\(.key)", name: "apply_patch", input: "*** Begin Patch\n\(.value)\n*** End Patch"},
		 {type: "custom_tool_call_output", call_id: "c\(.key)", output: (if .value | contains("FAILS")
		  then "apply_patch verification failed: no such lines" else "Success. Updated the following files:" end)}))} |
		.timestamp = "2026-03-04T05:06:07Z"' --args "${@:2}" >"$file"
}
