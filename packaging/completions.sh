#!/bin/sh
# Writes the shell completions that the archives and the .deb carry.
set -eu
mkdir -p .cache/completions .cache/bin
CGO_ENABLED=0 go build -o .cache/bin/toolcrib ./cmd/toolcrib
for shell in bash zsh fish powershell; do
	.cache/bin/toolcrib completion "$shell" >".cache/completions/toolcrib.$shell"
done
