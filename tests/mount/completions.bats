#!/usr/bin/env bats
# What bash, zsh and fish offer, against what the program takes.

load common
load edits

SCRIPTS=$BATS_TEST_DIRNAME/../../mount-scripts/completions
COMMANDS="append blame cat check checkpoint clean compact export fork history import index keep list ls merge mount plans purge \
recall restore resume search secrets stats status sync unmount"

setup() {
	scratch_home
	claude_session 5e551011-0000-4000-8000-000000000001 "older question" answer
}

# Each of these three prints the candidates for its last argument.
in_bash() {
	bash -c '. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _sesfs sesfs; printf "%s\n" "${COMPREPLY[@]}"' \
		- "$SCRIPTS/sesfs.bash" sesfs "$@"
}

in_zsh() {
	zsh -fc 'compadd() { shift ${@[(i)--]}; (( ! $# )) || print -rl -- "$@" }; _files() { }
		words=(sesfs "${@[2,-1]}"); CURRENT=$#words; complete() { source $1 }; complete $1' - "$SCRIPTS/_sesfs" "$@"
}

in_fish() {
	# shellcheck disable=SC2016 # they are fish's variables
	fish --no-config -c 'source $argv[1]; complete -C "sesfs $argv[2..]"' -- "$SCRIPTS/sesfs.fish" "$@"
}

sorted() {
	xargs -n 1 | sort | xargs
}

# all_offer CANDIDATES WORD...
all_offer() {
	local shell
	for shell in bash zsh fish; do
		echo "$shell: ${*:2}"
		equal "$("in_$shell" "${@:2}" | sorted)" "$(sorted <<<"$1")"
	done
}

# The formats that a command names when it refuses one.
formats_of() {
	sesfs "$1" last --format none 2>&1 | sed -n 's/.*must be one of //p' | tr -d ,
}

@test "every command, and every option in its help" {
	local command
	equal "$(sesfs --help | sed -n '/^Mount/,/^After/s/^  \([a-z]\+\) .*/\1/p' | sorted)" "$COMMANDS"
	all_offer "$COMMANDS" ""
	all_offer "$COMMANDS" help ""
	all_offer "--help --version" --
	for command in $COMMANDS; do
		all_offer "$(sesfs "$command" --help | grep -oP '^  (-., |    )\K--[a-z-]+')" "$command" --
	done
	all_offer --redact export last --red
	all_offer --redact mount --red
}

@test "the formats that each option takes" {
	all_offer html export last --format ht
	all_offer jsonl import --format j
	all_offer "$(formats_of export)" export last --format ""
	all_offer "$(formats_of import)" import --format ""
	all_offer "codex copilot-cli" resume --in co
	all_offer "codex continue copilot-cli" list --agent co
	all_offer codex= list --source cod
}

@test "the choices of an option" {
	all_offer "updated created messages title name" list --sort ""
	all_offer "month model" stats --by mo
	all_offer assistant append last --role a
}

@test "a value that is joined to its option" {
	equal "$(in_zsh export --format=ht) $(in_fish export --format=ht)" "--format=html --format=html"
	equal "$(in_bash export --format = ht)" html
	equal "$(in_bash import --format = | sorted)" "$(formats_of import | sorted)"
	equal "$(in_bash export --format = html 2026)" 2026-03-04-older-question-5e551011/
}

@test "each term of a slice that the manual gives as a plain word" {
	local terms term
	# shellcheck disable=SC2016 # Markdown
	terms=$(sed -n '/^## Slices/,/^## t/p' "$BATS_TEST_DIRNAME/../../docs/tree.md" | cut -sd'|' -f2 | grep -oP '`\K[a-z]+(?=`)')
	contains "$terms" brief
	for term in $terms; do
		all_offer "$(echo last/slices/1-2,"$term".{md,jsonl,html})" cat "last/slices/1-2,$term"
		sesfs cat last/slices/1-2,"$term".{md,jsonl,html} >/dev/null
	done
	all_offer "$(echo last/slices/brief.{md,jsonl,html})" cat last/slices/br
	asks c0de5e55-0000-4000-8000-000000000002 "Add a slice."
	writes c0de5e55-0000-4000-8000-000000000002 /srv/demo/slices/chart.js text
	all_offer c0de/written/slices/chart.js cat c0de/written/slices/ch
}

@test "sessions, and a branch with a space in its name" {
	sesfs fork last 'my idea'
	all_offer 2026-03-04-older-question-5e551011/ cat 2026-03-04-o
	equal "$(in_bash cat last/branches/my)" 'last/branches/my\ idea/'
	equal "$(in_fish cat last/branches/my)" 'last/branches/my idea/'
}

@test "at the prompts of bash and zsh" {
	local shell
	terminal() { tmux -S "$HOME/$shell.socket" "$@" 3>&-; }
	shows() { terminal capture-pane -p | grep -qF -- "$1"; }
	sesfs fork last 'my idea'
	echo "fpath=($SCRIPTS \$fpath); autoload compinit; compinit -u; PS1='ready '" >.zshrc
	echo ". $SCRIPTS/sesfs.bash; PS1='ready '" >.bashrc
	for shell in "zsh -d" bash; do
		terminal new-session -d -x 200 "PATH='$PATH' timeout --foreground 60 $shell"
		eventually shows ready
		terminal send-keys "sesfs export --format=ht" Tab
		eventually shows --format=html
		terminal send-keys "last/branches/my" Tab
		eventually shows '--format=html last/branches/my\ idea/'
		terminal kill-server
	done
}
