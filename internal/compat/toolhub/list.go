package toolhub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// shownTo gives the test for what Tool Box's tools show a caller.
func (a adapter) shownTo(caller catalog.Caller) func(*catalog.Entry) bool {
	visible := a.Visible(caller)
	return func(e *catalog.Entry) bool {
		return e != nil && !e.Unsearchable && e.Kind != catalog.KindManagement && visible(e)
	}
}

// shown gives the entries that a caller sees, with their snapshot.
func (a adapter) shown(ctx context.Context, caller catalog.Caller) (*catalog.Snapshot, []*catalog.Entry, error) {
	snapshot, err := a.Settled(ctx)
	if err != nil {
		return nil, nil, err
	}
	shown := a.shownTo(caller)
	return snapshot, slices.DeleteFunc(slices.Clone(snapshot.Entries), func(e *catalog.Entry) bool { return !shown(e) }), nil
}

type listArguments struct {
	Type   string `json:"type_filter"`
	Limit  int    `json:"limit"`
	Offset int    `json:"offset"`
}

type listedEntry struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Type         string `json:"type"`
	HasMCPCli    bool   `json:"hasMcpCli"`
	HasSkillMeta bool   `json:"hasSkillMeta"`
}

func (a adapter) list(ctx context.Context, call catalog.Call, arguments listArguments) (catalog.Result, error) {
	_, entries, err := a.shown(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	limit, matched, byType, page := cmp.Or(arguments.Limit, 20), 0, map[string]int{}, []listedEntry{}
	var lines strings.Builder
	for _, e := range entries {
		kind := typeOf(e)
		byType[kind]++
		if arguments.Type != "" && arguments.Type != "all" && arguments.Type != kind {
			continue
		}
		if matched++; matched > arguments.Offset && len(page) < limit {
			page = append(page, listedEntry{e.GivenName(), e.GivenName(), kind, gjson.GetBytes(e.Meta, "mcpCli").Exists(), gjson.GetBytes(e.Meta, "skillMeta").Exists()})
			fmt.Fprintf(&lines, "\n- %s (%s)", e.GivenName(), kind)
		}
	}
	more := matched-len(page) > arguments.Offset
	if more {
		fmt.Fprintf(&lines, "\nThere are more: ask with offset %d.", arguments.Offset+len(page))
	}
	return catalog.Reply{Text: fmt.Sprintf("%d of %d entries:%s", len(page), matched, &lines), Structured: map[string]any{
		"total": len(entries), "byType": byType, "tools": page,
		"pagination": map[string]any{"limit": limit, "offset": arguments.Offset, "has_more": more, "total_count": matched},
	}}.Result(), nil
}
