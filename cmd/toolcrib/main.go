// Command toolcrib is an AI agent's whole toolbox behind one MCP server.
package main

import (
	"os"

	"toolcrib/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
