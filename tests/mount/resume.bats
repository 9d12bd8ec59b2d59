#!/usr/bin/env bats
# Where `resume` starts an agent, and when it writes a session. tests/agents runs the real ones.

load common

# Those that look for a session under the directory they start in, or go back to its old one.
BOUND=(codex pi gemini-cli opencode qwen-code copilot-cli vibe nanocoder)

setup() {
	scratch_home
	mkdir first second
	claude_session aaaa one two three
	sed -i "s|/srv/demo|$HOME/first|" "$(claude_file aaaa)"
}

# sessions_of FORMAT DIR: the ids of that agent's sessions in that directory.
sessions_of() {
	sesfs list --json --agent "$1" | DIR=$HOME/$2 gojq -r '.[] | select(.cwd == env.DIR).id'
}

# remarks ARGUMENT...: what `resume` says beside the command.
remarks() {
	{ sesfs resume --print "$@" >/dev/null; } 2>&1
}

@test "an agent's own tip is exported for another directory, but not for a link to its own" {
	local format id
	ln -s first link
	for format in "${BOUND[@]}"; do
		echo "$format"
		sesfs export aaaa --format "$format"
		id=$(sessions_of "$format" first)
		never_prints "wrote" remarks "by-id/$id" --cwd link
		contains "$(sesfs resume "by-id/$id" --print --cwd second)" "cd $HOME/second && "
		equal "$(sesfs cat "by-id/$(sessions_of "$format" second)/meta.json" | gojq -r .parent)" "$id"
	done
}

@test "so it is when its directory is gone, or the user has set another" {
	local id
	sesfs export aaaa --format pi
	id=$(sessions_of pi first)
	mv first away
	contains "$(cd second && remarks "$id")" "wrote a new session for pi"
	equal "$(sessions_of pi second | wc -l)" 1
	mv away first
	mkdir third
	mount_sesfs
	echo "{\"cwd\": \"$HOME/third\"}" >"$MNT/by-id/$id/meta.json"
	contains "$(sesfs resume "$id" --print)" "/sessions/-${HOME//\//-}-third--/"
}

@test "Claude Code goes on in its own session in any directory" {
	equal "$(sesfs resume aaaa --print --cwd second)" "cd $HOME/second && claude --resume aaaa"
}

@test "an agent without an export is started where it is told, with a warning" {
	mv .claude .openclaude
	never_prints "has this session under" remarks aaaa
	contains "$(remarks aaaa --cwd second)" "OpenClaude has this session under $HOME/first"
}

@test "every export names its directory by the real path" {
	local format
	ln -s second link
	for format in claude-code "${BOUND[@]}" logician; do
		echo "$format"
		sesfs export aaaa --format "$format" --cwd link --to "out/$format"
		prints_nothing find out -name '*link*'
		fails grep -r "$HOME/link" out
		grep -rq "$HOME/second" "out/$format"
	done
	[ -d "out/gemini-cli/tmp/$(printf %s "$HOME/second" | sha256sum | cut -d' ' -f1)/chats" ]
}

@test "an agent is started in a mount only if it is told to be" {
	rmdir first
	mount_sesfs
	new_session notes hello
	ln -s "$MNT/all" link
	cd link
	fails_saying "$HOME/first is gone, and the current one is in a mount; choose one with --cwd" sesfs resume aaaa --print
	echo '{"cwd": null}' >notes/meta.json
	fails_saying "has no directory" sesfs resume notes --in pi --print
	is_absent ~/.pi
	contains "$(sesfs resume aaaa --print --cwd "$MNT")" "cd $MNT && "
}

@test "a position is written once for each agent" {
	local format command
	for format in claude-code "${BOUND[@]}" tars logician; do
		echo "$format"
		command=$(sesfs resume aaaa/@2 --in "$format" --print)
		equal "$(sesfs resume aaaa/@2 --in "$format" --print 2>said)" "$command"
		contains "$(cat said)" "using the session that an earlier resume wrote"
	done
	equal "$(sesfs ls aaaa/children | wc -l)" $((${#BOUND[@]} + 3))
}

@test "a position is written again once its export has had a turn, or is trashed or deleted" {
	local file id
	written() {
		file=$(remarks aaaa/@2 | sed -n 's/.*wrote a new session for Claude Code: //p')
		id=$(basename "$file" .jsonl)
		[ -f "$file" ]
	}
	written
	echo '{"type": "last-prompt", "lastPrompt": "one"}' >>"$file"
	echo '{"type": "ai-title", "aiTitle": "Counting"}' >>"$(claude_file aaaa)"
	gojq -sc '.[1] | {type: "user", uuid: "opening", parentUuid: .uuid, sessionId, isMeta: true, message: {role: "user", content: "context"}}' "$file" >turn
	cat turn >>"$file"
	contains "$(sesfs resume aaaa/@2 --print)" "--resume $id"
	gojq -sc '.[-1] | {type: "user", uuid: "next", parentUuid: .uuid, sessionId, message: {role: "user", content: "more"}}' "$file" >turn
	cat turn >>"$file"
	written
	rm "$file"
	written
	sesfs keep "$id"
	rm "$file"
	written
	mount_sesfs
	rmdir "$(realpath "$MNT/by-id/$id")"
	written
}

@test "another position, directory, wording or setting is another export, and so is a damaged note" {
	local note
	contains "$(remarks aaaa/@2)" "wrote a new"
	contains "$(remarks aaaa/@1)" "wrote a new"
	contains "$(remarks aaaa/@2 --cwd second)" "wrote a new"
	sed -i s/two/TWO/ "$(claude_file aaaa)"
	contains "$(remarks aaaa/@2)" "wrote a new"
	contains "$(remarks aaaa --in pi)" "wrote a new"
	mount_sesfs
	echo '{"model": "other"}' >"$MNT/by-id/aaaa/settings.json"
	contains "$(remarks aaaa --in pi)" "wrote a new"
	for note in "" 0123 0123456789abcdef 0123456789abcdefaaaa 0123456789abcdef../x; do
		printf %s "$note" | tee .cache/sesfs/exports/* >/dev/null
		contains "$(remarks aaaa/@2)" "wrote a new"
	done
}

@test "a note of an export goes when it is old and another is written, or with a purge" {
	contains "$(remarks aaaa/@1)" "wrote a new"
	touch -d '31 days ago' .cache/sesfs/exports/*
	contains "$(remarks aaaa/@2)" "wrote a new"
	touch -d '29 days ago' .cache/sesfs/exports/*
	contains "$(remarks aaaa --in pi)" "wrote a new"
	equal "$(find .cache/sesfs/exports -type f | wc -l)" 2
	contains "$(remarks aaaa/@2)" "an earlier resume"
	sesfs purge --yes aaaa
	is_absent .cache/sesfs/exports
}

@test "TARS and Logician are started on a session that they can find" {
	local command id
	command=$(sesfs resume aaaa --in tars --print --source tars=second 2>said)
	id=$(gojq -r 'keys[]' .tars/workspace/sessions/sessions.json)
	equal "$command" "cd $HOME/first && tars --session $id"
	contains "$(cat said)" "--message"
	equal "$(sesfs resume "$id" --print --cwd second)" "cd $HOME/second && tars --session $id"

	command=$(sesfs resume aaaa --in logician --print)
	id=$(ls first/.logician/sessions/sessions)
	equal "$command" "cd $HOME/first && logician --session $id"
	equal "$(sesfs resume "$id" --print)" "$command"
	command=$(sesfs resume "$id" --print --cwd second)
	equal "$command" "cd $HOME/second && logician --session $(ls second/.logician/sessions/sessions)"
}

@test "an agent's list of sessions gains a row, and keeps its other rows, its mode and its symlink" {
	local list=.tars/workspace/sessions/sessions.json
	sesfs resume aaaa/@1 --in tars --print
	mv "$list" first/list
	chmod 640 first/list
	ln -s "$HOME/first/list" "$list"
	cp "$list" before
	sesfs resume aaaa --in tars --print
	[ -L "$list" ]
	equal "$(stat -c %a first/list) $(gojq length first/list)" "640 2"
	cmp -n $(($(wc -c <before) - 3)) before first/list
}

@test "an export for Codex names the provider that Codex is set to use" {
	provider_of() {
		rm -rf .codex/sessions/*/*/*/*
		sesfs export "$1" --format codex >&2
		gojq -r '.payload.model_provider // empty' .codex/sessions/*/*/*/*
	}
	equal "$(provider_of aaaa)" openai
	printf '%s\n' 'model_providers.a.name = "a"' '[profiles.b]' 'model_provider = "b"' >.codex/config.toml
	equal "$(provider_of aaaa)" openai
	sed -i "1a model_provider = 'local' # mine" .codex/config.toml
	equal "$(provider_of aaaa)" local
	sesfs keep "$(sessions_of codex first)"
	rm .codex/config.toml
	equal "$(provider_of "$(sessions_of codex first)")" local
}

@test "the file that Gemini CLI starts while it resumes does not take the session's id" {
	local id stub
	sesfs export aaaa --format gemini-cli
	id=$(sessions_of gemini-cli first)
	stub=$(echo .gemini/tmp/*/chats)/session-stub.jsonl
	printf '%s\n' "{\"sessionId\": \"$id\", \"projectHash\": \"h\", \"startTime\": \"2100-01-01T00:00:00Z\"}" \
		'{"id": "c", "timestamp": "2100-01-01T00:00:00Z", "type": "user", "content": "<session_context>"}' >"$stub"
	equal "$(sesfs list --json --agent gemini-cli | gojq -r '.[].id')" "$id"
	mount_sesfs
	equal "$(gojq -r .content "$MNT/by-id/$id/messages.jsonl" | xargs)" "one two three"
	rm "$stub"
	equal "$(gojq -r .content "$MNT/by-id/$id/messages.jsonl" | xargs)" "one two three"
}
