package toolhub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search"
	"toolcrib/internal/version"
)

type healthAnswer struct {
	// Index is toolcrib's own, under the name of the database that it replaces.
	Index      string            `json:"chromadb"`
	IndexError string            `json:"chromadbError,omitempty"`
	Graph      string            `json:"knowledgeGraph"`
	GraphError string            `json:"knowledgeGraphError,omitempty"`
	ToolCount  int               `json:"toolCount"`
	Version    string            `json:"version"`
	Paths      map[string]string `json:"paths"`
	Search     search.Status     `json:"search"`
}

func (a adapter) health(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	database := a.Home.Database()
	if a.Database != "" {
		database = "PostgreSQL"
	}
	answer := healthAnswer{Index: "connected", Graph: "loaded", Version: version.String(), Paths: map[string]string{
		"scripts": a.Home.Scripts(), "knowledgeGraph": cmp.Or(os.Getenv(graphVariable), database), "chromadb": database,
	}}
	if err := follow(ctx, a.Crib, graphVariable); errors.Is(err, fs.ErrNotExist) {
		answer.Graph, answer.GraphError = "not_found", err.Error()
	} else if err != nil {
		answer.Graph, answer.GraphError = "error", catalog.Explain(err)
	}
	_, entries, err := a.shown(ctx, call.Caller)
	if err == nil {
		answer.Search, err = a.IndexStatus(ctx)
	}
	if err = cmp.Or(err, answer.Search.Trouble); err != nil {
		answer.Index, answer.IndexError = "error", catalog.Explain(err)
	}
	if call.Caller.Remote { // a token need not know how the host is laid out
		answer.Paths = map[string]string{"scripts": "", "knowledgeGraph": "", "chromadb": ""}
		answer.IndexError, answer.GraphError = "", ""
	}
	answer.ToolCount = len(entries)
	text := fmt.Sprintf("toolcrib %s has %d entries.\nSearch index (model %s): %s\nKnowledge graph: %s", answer.Version, answer.ToolCount,
		answer.Search.Model, strings.TrimSpace(answer.Index+" "+answer.IndexError), strings.TrimSpace(answer.Graph+" "+answer.GraphError))
	return catalog.Reply{Text: text, Structured: answer}.Result(), nil
}
