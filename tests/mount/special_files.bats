#!/usr/bin/env bats
# Pipes and devices where an agent has, or might have, a file.

load common

# with_pipe_at PATH COMMAND...
with_pipe_at() {
	echo "a pipe at $1" >&2
	[ ! -e "$1" ] || mv "$1" "$HOME/aside"
	mkdir -p "${1%/*}"
	mkfifo "$1"
	"${@:2}" || return
	rm "$1"
	[ ! -e "$HOME/aside" ] || mv "$HOME/aside" "$1"
}

# shows TEXT OPTION...: the session that says TEXT is still there.
shows() {
	rm -rf "$HOME/.cache" "$STORE"
	local listed
	timeout 20 sesfs keep --all "${@:2}" || equal $? 1 || return # a session may be lost with the file
	listed=$(timeout 20 sesfs list "${@:2}") && contains "$listed" "$1"
}

make_database() {
	mkdir -p db
	sqlite3 db/opencode.db "CREATE TABLE session(id, revert, time_updated);
		CREATE TABLE message(id, session_id, time_created, time_updated, data);
		CREATE TABLE part(id, message_id, session_id, time_created, time_updated, data);
		INSERT INTO session VALUES('s', NULL, 1);
		INSERT INTO message VALUES('m', 's', 1, 1, json_object('role', 'user'));
		INSERT INTO part VALUES('p', 'm', 's', 1, 1, json_object('type', 'text', 'text', 'tabled'))"
}

@test "a pipe in place of any file that an agent has costs at most that session" {
	local format file main
	claude_session abcd bystander
	for format in claude-code codex pi gemini-cli opencode vibe tars nanocoder logician; do
		main=$(echo '{"role": "user", "content": "exported"}' | sesfs import -)
		main=$(sesfs export "$main" --format "$format" --to "$HOME/out/$format")
		while read -r file; do
			if [ "$file" = "$main" ]; then
				with_pipe_at "$file" shows bystander --source "$format=out/$format"
			else
				with_pipe_at "$file" shows exported --source "$format=out/$format"
			fi
		done < <(find "$HOME/out/$format" -type f)
	done
}

@test "pipes in place of the agents' settings and optional files are passed over" {
	local file
	claude_session abcd bystander
	for file in .claude/projects/-srv-demo/{pipe.jsonl,abcd/tool-results/r.txt} \
		.claude/projects/-srv-demo/abcd/subagents/agent-a{.jsonl,.meta.json} \
		.codex/{session_index.jsonl,sessions/rollout-2026-03-04T05-06-07-a.jsonl.zst} \
		.pi/agent/settings.json .gemini/{projects.json,tmp/p/.project_root} .vibe/config.toml \
		.vibe/logs/session/unified/s/CURRENT .tars/config/config.yaml \
		.config/nanocoder/nanocoder-preferences.json \
		.local/share/opencode/{opencode.db,exports/s.json,storage/session/p/s.json}; do
		mkdir -p "${file%/*}"
		mkfifo "$file"
	done
	ln -s /dev/zero .claude/projects/-srv-demo/device.jsonl
	shows bystander
	run -0 timeout 20 sesfs status
	for file in pipe.jsonl device.jsonl opencode.db; do
		contains "$output" "$file: not a regular file"
	done
}

@test "SQLite is not left waiting on a pipe beside its database" {
	local suffix other
	make_database
	claude_session abcd bystander
	for suffix in wal shm journal; do
		with_pipe_at "db/opencode.db-$suffix" shows tabled --source opencode=db
		for other in wal journal; do
			[ "$other" != "$suffix" ] || continue
			echo stale >"db/opencode.db-$other"
			with_pipe_at "db/opencode.db-$suffix" shows bystander --source opencode=db
			rm -f db/opencode.db-*
		done
	done
}

@test "libgit2 is not left waiting on a pipe in a repository" {
	local file
	claude_session abcd bystander
	git init -q -b main repo
	echo '{"session": "s", "agent": "a", "history": [{"user": "committed"}]}' >repo/2026_a_s.json
	git -C repo add .
	git -C repo -c user.name=a -c user.email=a@b commit -qm first
	shows committed --source vlinder=repo
	for file in repo/.git/{HEAD,config,packed-refs,refs/heads/main,objects/info/alternates} \
		repo/.git/objects/??/*; do
		with_pipe_at "$file" shows bystander --source vlinder=repo
	done
	mkfifo repo/.git/packed-refs
	contains "$(timeout 20 sesfs status --source vlinder=repo)" "packed-refs: not a regular file"
}
