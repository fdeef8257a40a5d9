#!/bin/sh
# Builds a release, and tries the archive, the .deb's program and a "go install"
# from a fresh clone: outside the checkout, in an empty home, as an ordinary user.
# It needs Linux and goreleaser, and takes some minutes.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arch=$(go env GOARCH)

goreleaser release --snapshot --clean
mkdir "$work/archive" "$work/home"
tar -xzf dist/toolcrib_*_linux_"$arch".tar.gz -C "$work/archive"
test -s "$work/archive/completions/toolcrib.bash"
test -s "$work/archive/docs/tutorial.md"
dpkg-deb --extract dist/toolcrib_*_linux_"$arch".deb "$work/deb"
git clone --quiet "file://$PWD" "$work/clone"
(cd "$work/clone" && GOBIN="$work/installed" go install ./cmd/toolcrib)
rm -rf "$work/clone"

as_user=""
if [ "$(id -u)" = 0 ]; then
	chmod -R a+rX "$work"
	chown nobody "$work/home"
	as_user="runuser --preserve-environment -u nobody --"
fi
# The caller's own home, database and models must not be used.
unset TOOLCRIB_HOME TOOLCRIB_DATABASE_URL TOOLCRIB_KEY TOOLCRIB_MODELS
cd "$work/home"
touch proof.txt
for program in archive/toolcrib deb/usr/bin/toolcrib installed/toolcrib; do
	toolcrib() { HOME="$work/home" XDG_CACHE_HOME='' $as_user "$work/$program" "$@"; }
	rm -rf .toolcrib
	toolcrib version
	toolcrib server add workshop -- "$work/$program" demo server
	toolcrib sync --strict
	toolcrib find "what's in this folder" --limit 1 | grep workshop__list_directory
	toolcrib call list_directory | grep proof.txt
done
echo "The release works."
