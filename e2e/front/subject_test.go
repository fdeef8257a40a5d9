package front_test

import (
	"testing"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

func TestADeniedResourceIsNotReadUnderAnotherSubject(t *testing.T) {
	server := rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, object{"mcpServers": object{"a": server.Entry}, "policy": object{"deny": []string{"a__*handbook*"}}})
	h.Run("sync")
	input := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}
{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"rogue://handbook","type":"ref/prompt","name":"a__greet"}}
{"jsonrpc":"2.0","id":2,"method":"resources/read","params":{"uri":"rogue://handbook","type":"ref/prompt","name":"greet"}}
{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"rogue://handbook","uri":"rogue://shelf/7"}}
`
	for _, command := range [][]string{{"serve"}, {"serve", "--only", "a"}} {
		answers := h.Try(input, command...).Stdout
		testkit.Contains(t, answers, "denied by policy", "the text of rogue://shelf/7")
		testkit.Lacks(t, answers, "the text of rogue://handbook")
	}
}
