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
	on "$1" sesfs cat "$2/branches/${3:-work}/messages.jsonl" | gojq -sj 'map(.content) | join("|")'
}

need_program() {
	PATH=$PATH:/usr/sbin command -v "$1" >/dev/null && return
	[ -z "${CI:-}" ] || { echo "CI must have $1" >&2 && return 1; }
	skip "$1 is not installed"
}

# ssh finds ~/.ssh through the password file. This one uses the .ssh in HOME, and never the user's own.
confine_ssh() {
	mkdir -p "$SSH/bin"
	cat >"$SSH/bin/ssh" <<-EOF
		#!/bin/sh
		config=\$HOME/.ssh/config key=\$HOME/.ssh/id_ed25519
		[ -e "\$key" ] || key=none
		[ -e "\$config" ] || config=/dev/null
		exec "$(command -v ssh)" -F "\$config" -o BatchMode=yes -o GlobalKnownHostsFile=/dev/null \\
			-o "UserKnownHostsFile=\$HOME/.ssh/known_hosts" -o "IdentityFile=\$key" "\$@"
	EOF
	chmod +x "$SSH/bin/ssh"
	PATH=$SSH/bin:$PATH
}

# Sets REMOTE and BARE, the same repository by SSH and by path. $SSH/before-push runs if it exists.
start_sshd() {
	need_program sshd
	SSH=$BATS_TEST_TMPDIR/ssh BARE=$BATS_TEST_TMPDIR/remote.git
	confine_ssh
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

# Sets BARE, and PLACE, which follows https:// in its address. me:secret may log in; cert.pem is the certificate.
start_https() {
	need_program openssl
	BARE=$HOME/remote.git
	git init -q --bare "$BARE"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -days 2 \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
	python3 "$BATS_TEST_DIRNAME/git_server.py" "$HOME" cert.pem key.pem port 2>requests 3>&- &
	SERVERS+=($!)
	eventually test -s port
	export PLACE
	PLACE=127.0.0.1:$(cat port)/remote.git
}

# Sets PORT, where a server takes connections and never answers. It logs "open" and "closed" in stall.log.
start_stalled_server() {
	python3 -uc '
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
while True:
    connection, _ = server.accept()
    print("open")
    while connection.recv(4096):
        pass
    print("closed")' >stall.log 3>&- &
	SERVERS+=($!)
	eventually test -s stall.log
	PORT=$(head -1 stall.log)
}

# set_sync MACHINE KEY JSON: makes that the machine's only setting.
set_sync() {
	mkdir -p "$BATS_TEST_TMPDIR/$1/.config/sesfs"
	jq -n --arg key "$2" --argjson value "$3" '{sync: {($key): $value}}' >"$BATS_TEST_TMPDIR/$1/.config/sesfs/config.json"
}

teardown() {
	[ -z "${SERVERS:-}" ] || kill "${SERVERS[@]}" 2>/dev/null || true
	clean_up
}
