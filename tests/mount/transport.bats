#!/usr/bin/env bats
# How sync reaches a remote: through the user's git and ssh, or in place.

# shellcheck disable=SC2030,SC2031,SC2153 # teardown runs in the test's own shell

load common
load remotes

# start_agent KEY: sets SSH_AUTH_SOCK.
start_agent() {
	export SSH_AUTH_SOCK=$SSH/agent
	ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null 3>&- &
	SERVERS+=($!)
	eventually ssh-add "$1"
}

fingerprint() {
	ssh-keygen -lf "$1" | cut -d' ' -f2
}

last_login() {
	grep 'Accepted publickey' "$SSH/log" | tail -1
}

@test "an alias, an RSA key, a wildcard after an RSA line in known_hosts and a dead agent all work" {
	start_sshd
	adopt a abcd one
	local ssh=$BATS_TEST_TMPDIR/a/.ssh
	mkdir "$ssh"
	ssh-keygen -q -t rsa -b 2048 -N '' -f "$ssh/work"
	cp "$ssh/work.pub" "$SSH/key.pub"
	printf '%s\n' "[127.0.0.1]:$PORT $(cat "$ssh/work.pub")" "[127.0.0.*]:$PORT $(cat "$SSH/host.pub")" >"$ssh/known_hosts"
	printf '%s\n' "Host attic" "HostName 127.0.0.1" "Port $PORT" "IdentityFile $ssh/work" >"$ssh/config"
	SSH_AUTH_SOCK=$SSH/gone on a sesfs sync "attic:$BARE"
	contains "$(last_login)" RSA
	on b sesfs sync "$BARE"
	equal "$(heard b abcd)" one
	say a abcd two
	equal "$(on a sesfs sync 2>&1 | cut -d, -f1 | paste -sd,)" "received nothing,sent 1 session"
}

@test "an unknown, a changed and a revoked host key and a wrong login are refused, and ssh says why" {
	start_sshd
	trust a
	adopt a abcd one
	local ssh=$BATS_TEST_TMPDIR/a/.ssh known
	known=$(cat "$ssh/known_hosts")
	refused() {
		run -1 on a sesfs sync "$REMOTE"
		contains "$output" "$1"
		contains "$output" "cannot fetch from $REMOTE"
	}
	: >"$ssh/known_hosts"
	refused "Host key verification failed"
	contains "$output" "known_hosts does not vouch"
	echo "[127.0.0.1]:$PORT $(cat "$SSH/key.pub")" >"$ssh/known_hosts"
	refused "HAS CHANGED"
	printf '%s\n' "$known" "@revoked $known" >"$ssh/known_hosts"
	refused "REVOKED HOST KEY"
	echo "$known" >"$ssh/known_hosts"
	cp "$SSH/host" "$ssh/id_ed25519"
	refused "Permission denied"
	contains "$output" "no SSH key was accepted"
	prints_nothing git -C "$BARE" for-each-ref
}

@test "a HOME that is not the account's gives ssh its hosts and keys, unless the user has an ssh command" {
	start_sshd
	# shellcheck disable=SC2016 # nothing may expand it
	local machine='a "b" %h $(touch ran)'
	trust "$machine"
	adopt "$machine" abcd one
	# ssh takes an option's first value, so these last ones only keep it from the account's files.
	cat >"$SSH/bin/ssh" <<-EOF
		#!/bin/bash
		exec "$(type -aP ssh | sed -n 2p)" -F /dev/null -o BatchMode=yes "\${@:1:\$#-2}" \\
			-o GlobalKnownHostsFile=/dev/null -o UserKnownHostsFile=/dev/null -o IdentityFile=none "\${@: -2}"
	EOF
	contains "$(on "$machine" sesfs sync "$REMOTE")" "sent 1 session"
	is_absent ran
	GIT_SSH_COMMAND="ssh -4" run -1 on "$machine" sesfs sync
	contains "$output" "Host key verification failed"
}

@test "sync.ssh_key is text, comes before the agent, and gives way to it when refused" {
	start_sshd
	trust a
	rm "$BATS_TEST_TMPDIR/a/.ssh/id_ed25519"
	adopt a abcd one
	# shellcheck disable=SC2016 # nothing may expand it
	local key=$HOME/'a "b" '\''c $(touch ran) %h \ ${HOME}'
	ssh-keygen -q -t ed25519 -N '' -f chosen
	cat chosen.pub >>"$SSH/key.pub"
	cp chosen "$key"
	start_agent "$SSH/key"
	set_sync a ssh_key "$(jq -n --arg key "$key" '$key')"
	on a sesfs sync "$REMOTE"
	contains "$(last_login)" "$(fingerprint chosen)"
	is_absent ran

	# The user's own command is kept: only it knows the port.
	on a git config --global core.sshCommand "ssh -p $PORT"
	on a sesfs sync "127.0.0.1:$BARE"
	contains "$(last_login)" "$(fingerprint chosen)"

	cp "$SSH/host" "$key"
	equal "$(on a sesfs sync 2>&1 | paste -sd,)" "received nothing,sent nothing"
	contains "$(last_login)" "$(fingerprint "$SSH/key")"
}

@test "HTTPS wants a trusted certificate and the right password, and never shows it" {
	start_https
	adopt a abcd one
	run -1 on a sesfs sync "https://me:secret@$PLACE"
	contains "$output" certificate
	fails contains "$output" me:secret

	export SSL_CERT_FILE=$HOME/cert.pem
	run -1 on a sesfs sync "https://$PLACE" </dev/null
	contains "$output" SESFS_SYNC_PASSWORD
	SESFS_SYNC_PASSWORD=wrong run -1 on a sesfs sync "https://me@$PLACE"
	contains "$output" "was refused"
	GIT_ASKPASS=false run -1 on a sesfs sync "https://t0ken@$PLACE" </dev/null
	fails contains "$output" t0ken

	# git's trace has the arguments of every program that it runs.
	GIT_TRACE=$HOME/trace on a sesfs sync "https://me:s%65cret@$PLACE"
	grep -q remote-https trace
	fails grep cret trace
	SESFS_SYNC_USER=me SESFS_SYNC_PASSWORD=secret on b sesfs sync "https://$PLACE"
	equal "$(heard b abcd)" one
}

@test "git's credential helper logs in, and sesfs's password reaches neither it nor another host" {
	start_https
	export SSL_CERT_FILE=$HOME/cert.pem
	adopt a abcd one
	on a git config --global credential.helper "store --file $HOME/credentials"
	SESFS_SYNC_PASSWORD=secret on a sesfs sync "https://me@$PLACE"
	is_absent credentials

	local first=${PLACE%/*}
	mkdir second
	cd second
	HOME=$PWD start_https
	cat cert.pem >>"$SSL_CERT_FILE"
	SESFS_SYNC_USER=me SESFS_SYNC_PASSWORD=secret run -1 on a sesfs sync "https://$first/moved/$PLACE" </dev/null
	contains "$output" "wants a user name"
	echo "https://me:secret@${PLACE%/*}" >"$HOME/credentials"
	contains "$(on a sesfs sync "https://$first/moved/$PLACE")" "sent 1 session"
}

@test "the user's rewritten addresses apply, and their hooks, push settings and GIT_DIR do no harm" {
	git init -q --bare remote.git
	git init -q --bare other.git
	mkdir hooks
	printf '#!/bin/sh\nexit 1\n' >hooks/pre-push
	chmod +x hooks/pre-push
	adopt a abcd one
	on a git config --global "url.$HOME/.insteadOf" rewritten://
	on a git config --global core.hooksPath "$HOME/hooks"
	on a git config --global push.gpgSign true
	GIT_DIR=$HOME/other.git GIT_OBJECT_DIRECTORY=$HOME/other.git/objects on a sesfs sync rewritten://remote.git
	prints_nothing find other.git/objects -type f
	on b sesfs sync remote.git
	equal "$(heard b abcd)" one
}

@test "what a killed git leaves in the mirror is cleared away" {
	git init -q --bare remote.git
	on a git config --global "url.$HOME/.insteadOf" rewritten://
	adopt b abcd one
	on a sesfs sync rewritten://remote.git
	on b sesfs sync remote.git
	local mirror
	mirror=$(echo "$(store_of a)"/sync/*.git)
	mkdir -p "$mirror"/refs/{fetched,sesfs}
	touch "$mirror"/{refs/{fetched,sesfs}/store.lock,objects/pack/tmp_pack_x}
	on a sesfs sync
	equal "$(heard a abcd)" one
	prints_nothing find "$mirror" -name '*.lock' -o -name 'tmp_*'
}

@test "a stalled remote ends in a message, and nothing is left waiting for it" {
	SSH=$BATS_TEST_TMPDIR/ssh confine_ssh
	start_stalled_server
	set_sync a timeout_seconds 1
	local scheme
	for scheme in ssh https; do
		run -1 on a sesfs sync "$scheme://127.0.0.1:$PORT/x.git"
		contains "$output" "no answer for 1 s"
	done
	all_closed() {
		[ "$(grep -c open stall.log)" = "$(grep -c closed stall.log)" ]
	}
	eventually all_closed
}

@test "an address that starts with a dash is no option, and a missing git is named" {
	SSH=$BATS_TEST_TMPDIR/ssh confine_ssh
	run -1 sesfs sync -- "--upload-pack=touch ran;:x"
	contains "$output" "cannot start with a dash"
	run -1 sesfs sync "ssh://-oProxyCommand=touch%20ran/x"
	contains "$output" "strange hostname"
	is_absent ran
	run -1 env PATH="$SESFS_BUILD" sesfs sync ssh://127.0.0.1/x.git
	contains "$output" "git is not installed"
}

# The names and contents of all files below a directory.
contents() {
	find "$1" -type f -exec sha1sum {} + | sort
}

@test "a remote with SHA-256 or an unknown extension is refused untouched, and git writes to a known one" {
	adopt a abcd one
	git init -q --bare --object-format=sha256 sha256.git
	on a git config --global "url.$HOME/.insteadOf" rewritten://
	local name before
	for name in unknown preciousObjects; do
		git init -q --bare "$name.git"
		git config -f "$name.git/config" core.repositoryFormatVersion 1
		git config -f "$name.git/config" "extensions.$name" true
	done
	before=$(contents sha256.git && contents unknown.git)
	run -1 on a sesfs sync sha256.git
	contains "$output" "does not use SHA-1"
	run -1 on a sesfs sync rewritten://sha256.git
	contains "$output" algorithm
	run -1 on a sesfs sync unknown.git
	contains "$output" "extension found: unknown"
	equal "$(contents sha256.git && contents unknown.git)" "$before"

	on a sesfs sync preciousObjects.git
	on b sesfs sync preciousObjects.git
	equal "$(heard b abcd)" one
	git -C preciousObjects.git fsck --strict
}

@test "sessions that were written past a remote's format are received, and it is left untouched" {
	mkdir plain
	adopt a abcd one
	on a sesfs sync plain
	local setting machine before
	for setting in objectFormat=sha256 refStorage=reftable; do
		machine=${setting#*=}
		cp -r plain "$machine.git"
		git config -f "$machine.git/config" core.repositoryFormatVersion 1
		git config -f "$machine.git/config" "extensions.${setting%=*}" "$machine"
		before=$(contents "$machine.git")
		adopt "$machine" efgh unsent
		run -1 on "$machine" sesfs sync "$machine.git"
		contains "$output" "sync with a new remote"
		equal "$(heard "$machine" abcd)" one
		equal "$(contents "$machine.git")" "$before"
		prints_nothing find "$(store_of "$machine")/sync" -type l
	done
}
