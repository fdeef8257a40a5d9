// Package jsonpath selects from JSON bytes with paths in the dialect of
// jsonpath-plus, which Tool Box and mcp-tool-chainer use. Matches come in the
// document's order, with their own bytes.
package jsonpath

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// Repeated ".." multiplies matches, so one selection has bounds.
const (
	maxMatches      = 2_000_000
	maxScannedBytes = 1 << 30
	maxOutputBytes  = 64 << 20
)

// ErrNoMatch says that a path selected nothing.
var ErrNoMatch = errors.New("matches nothing")

// Path is a parsed path.
type Path struct {
	// List says that the path can match several values, and so gives an array.
	List bool
	// Search says that only a filter or ".." makes it so.
	Search bool

	source   string
	segments []segment
}

type segment struct {
	descend   bool
	selectors []selector
}

// selector gives the matches among a value's children.
type selector func(s *selection, parent gjson.Result) []string

type selection struct {
	root    string
	decoded func() any // the root, for filters that refer to it
}

// Select gives the match or, for a List path, an array of the matches.
func (p *Path) Select(ctx context.Context, value json.RawMessage) (json.RawMessage, error) {
	s := newSelection(string(value))
	matches, scanned := []string{s.root}, 0
	for _, segment := range p.segments {
		var next []string
		var visit func(raw string)
		visit = func(raw string) {
			if scanned += len(raw) * len(segment.selectors); scanned > maxScannedBytes || len(next) > maxMatches || ctx.Err() != nil {
				return
			}
			parent := gjson.Parse(raw)
			for _, choose := range segment.selectors {
				if len(next) <= maxMatches {
					next = append(next, choose(s, parent)...)
				}
			}
			if segment.descend {
				for _, child := range children(s, parent) {
					if child[0] == '{' || child[0] == '[' {
						visit(child)
					}
				}
			}
		}
		for _, match := range matches {
			visit(match)
		}
		if matches = next; ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if scanned > maxScannedBytes || len(matches) > maxMatches {
			return nil, p.tooMuch()
		}
	}
	size := 0
	for _, match := range matches {
		size += len(match)
	}
	switch {
	case len(matches) == 0:
		return nil, catalog.Errorf(catalog.Invalid, "path %s %w in %s", p.source, ErrNoMatch, catalog.Clip(s.root, 200))
	case size > maxOutputBytes:
		return nil, p.tooMuch()
	case p.List:
		return json.RawMessage("[" + strings.Join(matches, ",") + "]"), nil
	}
	return json.RawMessage(matches[0]), nil
}

func (p *Path) tooMuch() error {
	return catalog.Errorf(catalog.Invalid, "path %s is over the limit of %d matches or %d MiB", p.source, maxMatches, maxOutputBytes>>20).
		WithHint("Use a narrower path.")
}

func children(_ *selection, parent gjson.Result) []string {
	var found []string
	if parent.Type == gjson.JSON {
		for _, child := range parent.ForEach {
			found = append(found, child.Raw)
		}
	}
	return found
}

// named selects a member. As in JavaScript, an array's members are its indexes
// and "length".
func named(name string) selector {
	index, notIndex := strconv.Atoi(name)
	return func(s *selection, parent gjson.Result) (found []string) {
		switch {
		case parent.IsObject():
			for key, child := range parent.ForEach {
				if key.Str == name {
					found = []string{child.Raw}
				}
			}
		case name == "length" && parent.IsArray():
			found = []string{strconv.Itoa(len(children(s, parent)))}
		case name == "length" && parent.Type == gjson.String:
			found = []string{strconv.Itoa(len(utf16.Encode([]rune(parent.Str))))}
		case notIndex == nil && parent.IsArray():
			items := children(s, parent)
			if index >= -len(items) && index < len(items) {
				found = []string{items[(index+len(items))%len(items)]}
			}
		}
		return found
	}
}
