# Greet someone. Replace this with what the script does: search matches it.
# @param name string=world  Who to greet
$ErrorActionPreference = 'Stop'

"Hello, $env:ARG_NAME!"
