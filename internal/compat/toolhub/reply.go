package toolhub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// reply gives a value as structured content, and as indented JSON or as Markdown.
func reply(value any, format string, write func(*markdown)) catalog.Result {
	encoded := catalog.JSON(value)
	var text markdown
	if format == "markdown" {
		write(&text)
	} else {
		_ = json.Indent(&text.Buffer, encoded, "", "  ") // it was encoded just now
	}
	return catalog.Reply{Text: strings.TrimSpace(text.String()), Structured: encoded}.Result()
}

type markdown struct{ bytes.Buffer }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (m *markdown) list(heading string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(m, "## %s\n\n", oneLine(heading))
		for _, item := range items {
			fmt.Fprintf(m, "- %s\n", oneLine(item))
		}
		m.WriteByte('\n')
	}
}

func (m *markdown) entries(heading string, entries []entry) {
	var items []string
	for _, e := range entries {
		traits := e.Type
		if e.Similarity != nil {
			traits += fmt.Sprintf(", similarity %.2f", *e.Similarity)
		} else {
			traits += fmt.Sprintf(", %s %s this", e.Metadata.RelationFrom, e.Metadata.RelationType)
		}
		if e.Metadata.AgentWritten {
			traits += ", has text that an agent wrote"
		}
		item := fmt.Sprintf("**%s** (%s): %s %s", e.Name, traits, e.Description, e.Notes)
		for _, usage := range []string{e.Signature, gjson.GetBytes(e.MCPCli, "quickStart").Str} {
			if usage != "" {
				item += " `" + usage + "`"
			}
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		items = []string{"None"}
	}
	m.list(heading, items)
}
