# shellcheck shell=bash
# Sourced by the scripts that build sesfs. Knows Debian and Ubuntu.

# shellcheck disable=SC2034 # used by those scripts
BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config fuse3 libfuse3-dev libjson-c-dev libgit2-dev
	libsqlite3-dev libzstd-dev zlib1g-dev libxxhash-dev libutf8proc-dev libmd-dev libarchive-dev libyaml-dev
	libstemmer-dev libpcre2-dev libcmark-gfm-dev libcmark-gfm-extensions-dev)
# shellcheck disable=SC2034 # the programs that sesfs runs
RUN_PACKAGES=(git openssh-client ca-certificates)

# Installs those of the named packages that are missing, after saying which.
install_packages() {
	local package missing=() as_root=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu. Should the build fail, install your system's equivalents of: $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	[ "${#missing[@]}" -gt 0 ] || return 0
	echo "Installing these missing packages: ${missing[*]}" >&2
	if [ "$(id -u)" -ne 0 ]; then
		if ! command -v sudo >/dev/null; then
			echo "That needs root. Have this run, then try again: apt-get install ${missing[*]}" >&2
			return 1
		fi
		as_root=(sudo)
	fi
	"${as_root[@]}" apt-get -qq update &&
		"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
			apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}
