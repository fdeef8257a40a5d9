#!/bin/sh
# Count the words and lines in a text.
# @param text string  The text to count
# @readonly
set -eu

printf '%s' "$ARG_TEXT" | awk '{ words += NF } END { printf "{\"words\": %d, \"lines\": %d}\n", words, NR }'
