#!/bin/sh
# Runs apt-get on any Debian suite, with all its state in the working directory and downloads in ./downloads.
# Arguments: SUITE ARCHITECTURE APT-GET-ARGUMENT..., or `mirror` to print the mirror in use.
# Exits 127 when this machine cannot fetch from Debian.
set -eu
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
exit_unavailable() { echo "$1" >&2; exit 127; }
command -v apt-get >/dev/null || exit_unavailable "apt-get is not installed"
[ -r $keyring ] || exit_unavailable "debian-archive-keyring is not installed"

# shellcheck disable=SC2016 # The field is apt's to expand.
get_first_source() { apt-get indextargets --format '$(REPO_URI)' "$@" | head -n 1; }
mirror=${SHIPMATRIX_DEBIAN_MIRROR:-$(get_first_source 'Origin: Debian' 'Label: Debian')}
if [ -z "$mirror" ] && grep -qx ID=debian /etc/os-release; then
    # Origins are unknown until the first `apt-get update`.
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mirror=$(get_first_source --no-release-info "Release: $release" 'Component: main')
fi
[ -n "$mirror" ] || exit_unavailable "apt has no Debian source, and SHIPMATRIX_DEBIAN_MIRROR is not set"
[ "$1" != mirror ] || { echo "$mirror"; exit; }

mkdir -p lists/partial cache/archives/partial none downloads
: >>status
echo "deb [arch=$2 signed-by=$keyring] $mirror $1 main" >sources.list
# In a container our user may have no name.
user=$(id -un 2>/dev/null) || user=root
# The machine's proxies and certificates still apply; its hooks, preferences and extra indexes do not.
cat >apt.conf <<END
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::DEP-11-icons;
#clear Acquire::IndexTargets::deb::DEP-11-icons-small;
#clear Acquire::IndexTargets::deb::Contents-deb;
#clear Acquire::IndexTargets::deb::CNF;
APT { Architecture "$2"; Architectures { "$2"; }; Install-Recommends false; Install-Suggests false; };
APT { Update::Error-Mode any; Cmd::Pattern-Only true; Sandbox::User "$user"; };
Acquire { Languages none; GzipIndexes false; ForceHash SHA256; Retries 3; };
Dir::Cache { pkgcache "pkgcache.bin"; srcpkgcache ""; archives "archives/"; };
Debug::NoLocking true;
END
shift 2
state=$PWD
cd downloads
LC_ALL=C exec apt-get -qq -c "$state/apt.conf" \
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none" \
    -o Dir::Etc::Preferences="$state/none/none" -o Dir::Etc::PreferencesParts="$state/none" \
    -o Dir::State="$state" -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
    -o Dir::Cache="$state/cache" "$@"
