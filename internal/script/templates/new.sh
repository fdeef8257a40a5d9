#!/bin/sh
# Greet someone. Replace this with what the script does: search matches it.
# @param name string=world  Who to greet
set -eu

printf 'Hello, %s!\n' "$ARG_NAME"
