#!/bin/sh
# List the newest commits of a Git repository.
# @param path string  The repository's full path
# @param count integer=10  How many commits
# @timeout 20s
# @readonly
set -eu

git -C "$ARG_PATH" log --oneline --max-count="$ARG_COUNT"
