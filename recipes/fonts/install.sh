#!/usr/bin/env bash
# Fetches the fonts that the shipped model was trained on into a folder. Needs apt-get and npm, but not root.
# debian.txt names Debian packages; google.txt names Google Fonts families as npm's @expo-google-fonts packs them.
set -euo pipefail
lists=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: install.sh FOLDER}"
target=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

keep_fonts() { # unpacked package, folder name
  mkdir -p "$target/$2"
  find "$1" -type f \( -iname '*.ttf' -o -iname '*.otf' -o -name copyright -o -name 'LICENSE_FONT' \) \
    -exec cp {} "$target/$2" \;
  rm -rf "$1"
}

xargs apt-get download -qq <"$lists/debian.txt"
for package in *.deb; do
  dpkg-deb -x "$package" unpacked
  keep_fonts unpacked "${package%%_*}"
done

sed 's|^|@expo-google-fonts/|' "$lists/google.txt" | xargs npm pack --silent >/dev/null
for package in *.tgz; do
  tar -xzf "$package"
  name=${package#expo-google-fonts-}
  keep_fonts package "${name%-*}"
done
# These draw pictures, not letters.
find "$target" \( -name 'D050000L*' -o -name 'StandardSymbols*' -o -name 'LinBiolinum_K*' \) -delete
echo "$(find "$target" -iname '*.[ot]tf' | wc -l) font files in $target"
