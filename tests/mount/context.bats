#!/usr/bin/env bats
# The chat program of docs/context.md, and the commands compact, merge, plans and fork --session.

load common

# The first block of docs/context.md in the given language.
from_docs() {
	awk -v fence='```'"$1" '$0 == "```" && on { exit } on; $0 == fence { on = 1 }' \
		"$BATS_TEST_DIRNAME/../../docs/context.md"
}

# long_session NAME COUNT
long_session() {
	mkdir "$MNT/all/$1"
	jq -cn --argjson count "$2" 'range(1; $count + 1) |
		{role: (if . % 2 == 1 then "user" else "assistant" end), content: "line \(.) ends"}' \
		>>"$MNT/all/$1/messages.jsonl"
}

summary_of() {
	jq -j 'select(.kind == "compaction").content' "$1/context.jsonl"
}

@test "the chat program holds 200 turns within its budget, and carries on after being killed" {
	mkdir -p .config/sesfs
	from_docs json >.config/sesfs/config.json
	from_docs sh >chat
	# It keeps each context that it is sent, and kills the chat the first time it meets prompt 120.
	cat >model <<-'END'
		#!/bin/sh
		context=$(cat)
		printf '%s\nnull\n' "$context" >>"$HOME/sent"
		number=${context##*Question }
		number=${number%%:*}
		if [ "$number" = 120 ] && mkdir "$HOME/killed" 2>/dev/null; then
			kill -KILL "$(cat "$HOME/chat.pid")"
			exit 1
		fi
		echo "Answer $number: we decided to change src/part$number.c, and the tests pass again."
	END
	chmod +x chat model
	seq -f 'Question %g: what is left to do in this part before the release can go out?' 200 >prompts
	mount_sesfs
	local dir=$MNT/all/chat
	export MODEL=$HOME/model

	# shellcheck disable=SC2016
	run -137 timeout 200 sh -c 'echo $$ >chat.pid; exec ./chat "$1" <prompts' sh "$dir"
	equal "$(jq .open "$dir/meta.json")" true
	cp "$dir/plan.json" plan-before
	timeout 30 sesfs unmount
	mount_sesfs
	tail -n +121 prompts | timeout 200 ./chat "$dir" >/dev/null

	equal "$(jq .open "$dir/meta.json")" false
	cmp "$dir/plan.json" plan-before
	equal "$(jq -r 'select(.kind == null).content | split(":")[0]' "$dir/messages.jsonl")" \
		"$(seq 200 | sed 's/.*/Question &\nAnswer &/')"
	[ "$(grep -c '"kind":"compaction"' "$dir/messages.jsonl")" -ge 5 ]
	[ "$(jq .tokens "$dir/meta.json")" -gt 6000 ]
	jq -n 'reduce inputs as $line ([[]]; if $line then .[-1] += [$line.content] else . + [[]] end) | .[:-1]' \
		sent >contexts
	equal "$(jq length contexts)" 201
	[ "$(jq 'map(map(length / 4 | floor) | add) | max' contexts)" -le 1500 ]
	equal "$(jq -c 'map(.[0]) | unique' contexts)" '["Answer briefly."]'
	equal "$(jq -c 'map(map(select(contains("1: Answer every question"))) | length) | unique' contexts)" '[1]'
}

@test "a summarizer is given the messages and the focus, and may write to the session meanwhile" {
	mount_sesfs
	long_session talk 12
	local dir=$MNT/all/talk
	export dir
	# shellcheck disable=SC2016
	run -0 timeout 60 sesfs compact "$dir" --keep-messages 5 --focus 'a $b; c' \
		--summarizer 'cat >given; printf late >"$dir/append/user"; echo "About $SESFS_FOCUS"'
	contains "$output" "Compacted 7 messages on main"
	equal "$(grep -c '^line' given)" 7
	# shellcheck disable=SC2016
	contains "$(summary_of "$dir")" 'About a $b; c'
	equal "$(jq -sc 'map(.n)' "$dir/context.jsonl")" '[14,8,9,10,11,12,13]'
}

@test "a summary that cannot be had changes nothing" {
	mount_sesfs
	long_session talk 30
	local before command option
	before=$(journal_lines "$MNT/all/talk")
	for command in 'echo half; exit 3' true "printf '\\377'" 'kill -TERM $$' yes no-such-command; do
		run -1 timeout 60 sesfs compact talk --summarizer "$command"
		contains "$output" "nothing was changed"
	done
	run -1 sesfs compact talk --summary-file absent
	contains "$output" "absent: No such file"
	run -2 sesfs compact talk --keep-fraction 30%
	for option in --keep-{messages,tokens,fraction}; do
		run -2 sesfs compact talk "$option" 0
		contains "$output" "$option must be more than 0"
	done
	run -2 sesfs compact talk --clear --keep-messages 5
	equal "$(journal_lines "$MNT/all/talk")" "$before"
}

@test "a summary file reads the same however it was saved, and --clear empties the context" {
	mount_sesfs
	long_session talk 30
	printf '\xef\xbb\xbfFirst\r\nSecond\r\n' >summary
	sesfs compact talk --summary-file summary
	contains "$(summary_of "$MNT/all/talk")" $'\n\nFirst\nSecond'
	sesfs compact talk --clear
	prints_nothing cat "$MNT/all/talk/context.jsonl"
	equal "$(grep -c '^line' "$MNT/all/talk/transcript.md")" 30
}

@test "grep -r meets a message once, whatever views show it" {
	mount_sesfs
	new_session talk 'We should always keep the walrus happy.' Yes
	echo '{"tasks": [{"title": "Feed the walrus"}]}' >"$MNT/all/talk/plan.json"
	contains "$(cat "$MNT/all/talk/insights.md" "$MNT/all/talk/context.md")" walrus
	equal "$(timeout 30 grep -r walrus "$MNT/all" | wc -l)" 1
}

@test "plan.json takes a save by rename, and a refusal reaches the writer and errors.log" {
	mount_sesfs
	new_session talk Hello
	cd "$MNT/all/talk/current"
	echo '{"plan": {"goal": "Ship"}, "tasks": [{"title": "Pack"}]}' >plan.json
	sed -i 's/drafting/proposed/' plan.json
	equal "$(jq -r .plan.status plan.json)" proposed
	fails -4 sed -i 's/proposed/paused/' plan.json
	contains "$(cat "$MNT/errors.log")" "from proposed to paused, only to executing or aborted"
	fails echo '{"tasks": [{"title": "Pack", "status": "done"}]}' >plan.json
	fails echo '{"model": "m",}' >settings.json
	equal "$(jq -r .plan.status plan.json)" proposed
	{
		echo '{"style_control": {"humor": 1}'
		echo '}'
	} >settings.json
	equal "$(jq .style_control.humor settings.json)" 1
}

@test "plans lists every session's plan with counts, and --active those that go on" {
	mount_sesfs
	new_session busy Hello
	new_session finished Hello
	new_session idle Hello
	echo '{"plan": {"goal": "Ship"}, "tasks": [{"title": "a", "status": "completed"}, {"title": "b"}]}' \
		>"$MNT/all/busy/plan.json"
	echo '{"plan": {"goal": "Pack"}, "tasks": [{"title": "a", "status": "completed"}]}' \
		>"$MNT/all/finished/plan.json"
	equal "$(sesfs plans | tr -s ' ' | sort)" $'busy drafting 1/2 1 Ship\nfinished completed 1/1 0 Pack'
	equal "$(sesfs plans --active --json | jq -c 'map([.path, .tasks, .pending])')" '[["all/busy",2,1]]'
}

@test "merge returns to the origin with a summary, and fork --session records where it came from" {
	mount_sesfs
	new_session talk One Two
	local dir=$MNT/all/talk
	mkdir "$dir/branches/idea"
	printf 'We decided on tabs.' >"$dir/branches/idea/append/user"
	ln -sfn branches/idea "$dir/current"
	equal "$(sesfs merge talk)" all/talk/branches/main
	equal "$(jq -r .current "$dir/meta.json")" main
	contains "$(said "$dir")" "Merged 1 messages from idea"
	run -1 sesfs merge talk
	contains "$output" "main came from no other branch"

	equal "$(sesfs fork talk/@1 child --session --reason 'try again')" all/child
	equal "$(said "$MNT/all/child")" One
	equal "$(jq -r .fork_reason "$MNT/all/child/meta.json")" "try again"
	equal "$(names "$dir/children")" child
	fails sesfs fork talk child --session
	echo '{"kind": "worker"}' >"$MNT/all/child/meta.json"
	equal "$(sesfs list --kind worker --json | jq -c 'map(.name)')" '["child"]'
}
