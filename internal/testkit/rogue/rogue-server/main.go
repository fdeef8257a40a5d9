// Command rogue-server is a misbehaving MCP server over stdio. Its first
// argument, if any, is fake.Options as JSON.
package main

import (
	"encoding/json"
	"log"
	"os"

	"toolcrib/internal/testkit/rogue/fake"
)

func main() {
	var server fake.Server
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "{}")
	}
	if err := json.Unmarshal([]byte(os.Args[1]), &server.Options); err != nil {
		log.Fatal(err)
	}
	server.ServeStdio()
}
