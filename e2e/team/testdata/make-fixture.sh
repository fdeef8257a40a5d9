#!/bin/sh
# Writes a backup of a home that holds one of everything, as the toolcrib on the
# PATH stores it. Usage: make-fixture.sh format-N.zip, where N is the newest migration.
set -eu
TOOLCRIB_HOME=$(mktemp -d)
export TOOLCRIB_HOME TOOLCRIB_KEYRING=off
trap 'rm -rf "$TOOLCRIB_HOME"' EXIT
cat >"$TOOLCRIB_HOME/config.json" <<'JSON'
{
  // The comment is kept.
  "model": "none",
  "ui": {"address": "127.0.0.1:0"},
  "mcpServers": {"workshop": {"command": "toolcrib", "args": ["demo", "server"]}},
  "policy": {"ask": ["workshop__generate_password"]}
}
JSON
toolcrib sync
printf '#!/bin/sh\n# Measure the secret.\n# @secret API_KEY\necho "length ${#API_KEY}"\n' >"$TOOLCRIB_HOME/scripts/secret.sh"
echo hunter2 | toolcrib secret set scripts API_KEY
echo 'a fixture password' | toolcrib ui password
toolcrib token create kept >"$TOOLCRIB_HOME/skills/token.txt"
toolcrib call toolhub_register '{"name": "papers", "description": "Where my papers are: 논문"}'
toolcrib link papers REQUIRES workshop__list_directory
toolcrib hide workshop__sha256
toolcrib call run_chain '{"save_as": "clock", "description": "Tell the time", "steps": [{"tool": "workshop__current_time"}]}'
toolcrib find "count the words"
toolcrib call workshop__count_words '{"text": "a b"}'
toolcrib call record_usage '{"tool": "papers", "task": "locate the thesis on otters", "success": true}'
! toolcrib call workshop__generate_password
toolcrib call mcpbox_create_server '{"name": "words"}'
toolcrib call mcpbox_create_tool '{"server_id": "words", "name": "reverse", "python_code": "async def main(text: str):\n    return text[::-1]"}'
toolcrib call mcpbox_request_network_access '{"tool_id": "words__reverse", "host": "example.com", "justification": "A pending request"}'
toolcrib approve words__reverse --yes
toolcrib call mcpbox_start_server '{"server_id": "words"}'
toolcrib backup --with-key "$1"
