# shellcheck shell=bash
# sesfs itself knows the candidates. Where it has none, bash falls back to file names.
_sesfs() {
	local candidate words=() word previous="" is_joined=false

	for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
		# bash makes three words of --option=value, and completes only the value.
		if [[ $word == = && $previous == --* ]]; then
			is_joined=true
		else
			is_joined=false
			words+=("${word//\\/}") # without the backslashes of an earlier completion
		fi
		previous=$word
	done
	! $is_joined || words+=("")
	COMPREPLY=()
	while IFS= read -r candidate; do
		COMPREPLY+=("$(printf %q "$candidate")")
	done < <("$1" --complete "${words[@]}" 2>/dev/null)
	if [[ ${#COMPREPLY[@]} -eq 1 && ${COMPREPLY[0]} == *[/=] ]]; then
		compopt -o nospace 2>/dev/null || true
	fi
}
complete -o default -F _sesfs sesfs
