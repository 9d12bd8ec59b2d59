# shellcheck shell=bash
# sesfs itself knows the candidates. Where it has none, bash falls back to file names.
_sesfs() {
	local candidate words=() word

	# Undo the backslashes of an earlier completion.
	for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
		words+=("${word//\\/}")
	done
	COMPREPLY=()
	while IFS= read -r candidate; do
		COMPREPLY+=("$(printf %q "$candidate")")
	done < <("$1" --complete "${words[@]}" 2>/dev/null)
	if [[ ${#COMPREPLY[@]} -eq 1 && ${COMPREPLY[0]} == *[/=] ]]; then
		compopt -o nospace 2>/dev/null || true
	fi
}
complete -o default -F _sesfs sesfs
