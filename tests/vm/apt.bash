# Downloads and unpacks Debian's packages of any suite and architecture, in the working directory.
# Nothing is installed, and root is not needed.

# shellcheck disable=SC2034 # for the scripts that source this
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kft

die() {
	echo "$0: $*" >&2
	exit 1
}

# The mirror that this machine gets Debian itself from.
mirror() {
	local codename
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v here="$codename" '$1 ~ "^(" here "|(old)*stable)$" && $2 == "main" &&
			$3 !~ /^cdrom/ { all[n++] = $3; if ($3 ~ /\/debian\/$/ && !best) best = $3 }
			END { print best ? best : all[0] }'
}

# private_apt PROGRAM ARGS...: apt with lists of its own, so that the machine's stay as they are.
private_apt() {
	"$1" -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/none" \
		-o Dir::Etc::Preferences="$PWD/preferences" -o Dir::Etc::PreferencesParts="$PWD/none" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null \
		-o Dir::Cache="$PWD" -o Dir::Cache::PkgCache=packages.bin -o APT::Default-Release= \
		-o APT::Architecture="$apt_arch" -o APT::Architectures="$apt_arch" \
		-o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# use_suites ARCH SUITE...: private_apt then takes the newest kernel that these suites have.
use_suites() {
	local uri suite
	apt_arch=$1
	uri=$(mirror)
	[[ $uri ]] || die "apt has no Debian mirror to download from"
	for suite in "${@:2}"; do
		echo "deb [arch=$apt_arch target=Packages" \
			"signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
	done >sources.list
	printf 'Package: linux-*\nPin: version *\nPin-Priority: 500\n' >preferences
	mkdir -p none lists/partial archives/partial
	private_apt apt-get update --error-on=any
}

# unpack FOLDER [TAR_OPTION...]: every package that was downloaded, with /bin and /lib in /usr.
unpack() {
	local deb
	mkdir -p "$1"/usr/{bin,sbin,lib}
	ln -s usr/{bin,sbin,lib} "$1"
	for deb in *.deb archives/*.deb; do
		[[ -f $deb ]] || continue
		dpkg-deb --fsys-tarfile "$deb" | tar -xC "$1" --keep-directory-symlink "${@:2}"
	done
}

# keep_links_inside FOLDER: the linker would follow an absolute link to this machine's file.
keep_links_inside() {
	local link
	find "$1" -type l -name '*.so*' -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}

# cached FOLDER COMMAND...: prints FOLDER. The first time, COMMAND runs in an empty directory, and
# the folder `made` that it leaves there becomes FOLDER. So an interrupted run just starts again.
cached() {
	local folder=$1 lock
	if [[ ! -d $folder ]]; then
		mkdir -p "${folder%/*}"
		exec {lock}>"$folder.lock"
		flock "$lock"
	fi
	if [[ ! -d $folder ]]; then
		echo "Downloading $folder" >&2
		rm -rf "$folder.part"
		mkdir "$folder.part"
		(
			cd "$folder.part" || exit
			"${@:2}"
		) >&2
		mv "$folder.part/made" "$folder"
		rm -rf "$folder.part"
	fi
	echo "$folder"
}
