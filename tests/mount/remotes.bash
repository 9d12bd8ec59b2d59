# Machines, each a HOME of its own, and an sshd on loopback with keys made for the test.

# on MACHINE COMMAND...
on() {
	local home=$BATS_TEST_TMPDIR/$1
	shift
	mkdir -p "$home"
	HOME=$home "$@"
}

store_of() {
	echo "$BATS_TEST_TMPDIR/$1/.local/share/sesfs"
}

# adopt MACHINE ID TEXT...: an agent's session on that machine, with a journal.
adopt() {
	on "$1" claude_session "${@:2}"
	on "$1" sesfs fork "$2" work >/dev/null
}

# say MACHINE ID TEXT
say() {
	printf %s "$3" | on "$1" sesfs append "$2/branches/work" >/dev/null
}

# heard MACHINE ID [BRANCH]
heard() {
	on "$1" sesfs cat "$2/branches/${3:-work}/messages.jsonl" | jq -sj 'map(.content) | join("|")'
}

need_program() {
	PATH=$PATH:/usr/sbin command -v "$1" >/dev/null && return
	[ -z "${CI:-}" ] || { echo "CI must have $1" >&2 && return 1; }
	skip "$1 is not installed"
}

# libgit2 1.5 never frees known_hosts, nor its matches on settings, when it makes a connection.
forgive_leaks_of_connections() {
	printf 'leak:%s\n' libssh2.so libpcre2-8.so libgit2.so >"$BATS_TEST_TMPDIR/leaks"
	export LSAN_OPTIONS=suppressions=$BATS_TEST_TMPDIR/leaks:print_suppressions=0
}

# Sets REMOTE and BARE, the same repository by SSH and by path. $SSH/before-push runs if it exists.
start_sshd() {
	need_program sshd
	forgive_leaks_of_connections
	SSH=$BATS_TEST_TMPDIR/ssh BARE=$BATS_TEST_TMPDIR/remote.git
	mkdir -p "$SSH"
	git init -q --bare "$BARE"
	git -C "$BARE" config transfer.fsckObjects true
	ssh-keygen -q -t ed25519 -N '' -f "$SSH/host"
	ssh-keygen -q -t ed25519 -N '' -f "$SSH/key"
	cat >"$SSH/serve" <<-EOF
		#!/bin/sh
		export HOME="$SSH"
		case \$SSH_ORIGINAL_COMMAND in
		git-receive-pack*) [ ! -e "$SSH/before-push" ] || sh "$SSH/before-push" </dev/null >&2 ;;
		esac
		exec git-shell -c "\$SSH_ORIGINAL_COMMAND"
	EOF
	chmod +x "$SSH/serve"
	[ "$(id -u)" != 0 ] || mkdir -p /run/sshd # its empty chroot
	for _ in $(seq 20); do
		PORT=$((20000 + RANDOM % 10000))
		listen_on "$PORT" && break
	done
	REMOTE=ssh://$(id -un)@127.0.0.1:$PORT$BARE
	export REMOTE
}

listen_on() {
	rm -f "$SSH/log"
	"$(PATH=$PATH:/usr/sbin command -v sshd)" -D -f /dev/null -E "$SSH/log" -h "$SSH/host" \
		-o "ListenAddress 127.0.0.1:$1" -o "PidFile none" -o "AuthorizedKeysFile $SSH/key.pub" \
		-o "StrictModes no" -o "UsePAM no" -o "PasswordAuthentication no" -o "PermitUserRC no" \
		-o "SetEnv HOME=$SSH" -o "ForceCommand $SSH/serve" 3>&- &
	SERVERS+=($!)
	eventually grep -q 'Server listening\|Cannot bind' "$SSH/log"
	grep -q 'Server listening' "$SSH/log"
}

# trust MACHINE...: each learns the host's key, and gets the one that it accepts.
trust() {
	local machine
	for machine; do
		mkdir -p "$BATS_TEST_TMPDIR/$machine/.ssh"
		echo "[127.0.0.1]:$PORT $(cat "$SSH/host.pub")" >"$BATS_TEST_TMPDIR/$machine/.ssh/known_hosts"
		cp "$SSH/key" "$BATS_TEST_TMPDIR/$machine/.ssh/id_ed25519"
	done
}

teardown() {
	[ -z "${SERVERS:-}" ] || kill "${SERVERS[@]}" 2>/dev/null || true
	clean_up
}
