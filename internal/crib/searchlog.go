package crib

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/learn"
	"toolcrib/internal/search"
	"toolcrib/internal/store"
)

// logSearch keeps what a later call needs to be tied to the search.
func (c *Crib) logSearch(request FindRequest, found *Found) {
	if request.Caller.Person && request.Caller.Client == "" {
		return // the UI searches at every keystroke
	}
	record := store.Search{
		ID: found.SearchID, At: time.Now(), Caller: request.Caller.ID, Client: request.Caller.Client,
		Query: c.taskText(cmp.Or(strings.TrimSpace(request.Query), strings.Join(request.Steps, "; "))), Weak: found.Weak,
		AnswerBytes: len(found.String()), CatalogBytes: c.catalogBytes(request.Caller),
	}
	for _, hit := range found.Results {
		logged := store.SearchHit{Name: hit.Name, Needed: hit.NeededBy != "" && !leadsAnIntent(found.Ranking, hit.Name)}
		if len(request.Steps) > 0 {
			logged.Step = c.taskText(stepAnswered(found.Ranking.Parts, hit.Name))
		}
		record.Hits = append(record.Hits, logged)
	}
	c.callLog.addSearch(record)
}

// taskText redacts before it cuts, so that no half of a secret is left.
func (c *Crib) taskText(text string) string {
	return strings.Clone(catalog.Clip(c.Redact(strings.TrimSpace(text)), learn.MaxTaskBytes))
}

func leadsAnIntent(ranking *search.Ranking, name string) bool {
	return slices.ContainsFunc(append([]*search.Intent{ranking.Whole}, ranking.Parts...), func(intent *search.Intent) bool {
		return len(intent.Matches) > 0 && intent.Matches[0].Entry.Name == name
	})
}

func stepAnswered(steps []*search.Intent, name string) (text string) {
	var best float32
	for _, step := range steps {
		for _, match := range step.Matches {
			if match.Entry.Name == name && match.Score > best {
				best, text = match.Score, step.Text
			}
		}
	}
	return text
}

// catalogSizes remembers catalogBytes for one snapshot and one config.
type catalogSizes struct {
	mu         sync.Mutex
	of         [2]any
	byPatterns map[string]int
}

// catalogBytes is the size of the definitions that a client would hold if the
// caller's tools were all listed to it, less that of the core tools, which it holds instead.
func (c *Crib) catalogBytes(caller catalog.Caller) int {
	built := c.view.current.Load()
	sizes := &c.learning.sizes
	sizes.mu.Lock()
	defer sizes.mu.Unlock()
	if of := [2]any{built.changes, c.Config()}; sizes.of != of {
		sizes.of, sizes.byPatterns = of, map[string]int{}
	}
	key := strings.Join(caller.Patterns, "\n")
	size, known := sizes.byPatterns[key]
	if !known {
		visible := c.Visible(caller)
		for _, entry := range built.Entries {
			if (entry.Kind.Acts() || entry.Kind == catalog.KindRegistered) && visible(entry) {
				size += entry.DefinitionBytes()
			} else if tool := c.tools[entry.Name]; tool != nil && tool.Toolset == CoreToolset {
				size -= entry.DefinitionBytes()
			}
		}
		sizes.byPatterns[key] = size
	}
	return max(0, size)
}
