package jsonpath

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	rfc "github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

const maxSourceBytes = 2000

// Parse reads a path. The leading "$" may be left out.
func Parse(source string) (*Path, error) {
	p := &Path{source: source}
	if err := p.parse(strings.TrimSpace(source)); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "path %s: %w", catalog.Clip(source, 120), err).
			WithHint("Write JSONPath, such as $.items[0].id or $.items[?(@.price < 10)].name.")
	}
	return p, nil
}

func (p *Path) parse(rest string) error {
	if len(rest) > maxSourceBytes {
		return fmt.Errorf("it is over the limit of %d bytes", maxSourceBytes)
	}
	if rest == "$" || strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	}
	for rest != "" {
		var next segment
		rest, next.descend = strings.CutPrefix(rest, "..")
		rest = strings.TrimPrefix(rest, ".")
		var parts []string
		if strings.HasPrefix(rest, "[") {
			if parts, rest = cutBrackets(rest); parts == nil {
				return errors.New("a bracket or a quote is never closed")
			}
		} else {
			end := strings.IndexAny(rest+".", ".[")
			if parts, rest = []string{rest[:end]}, rest[end:]; strings.ContainsAny(parts[0], "]()~^") {
				return fmt.Errorf("%q is not supported; write an odd key as ['key']", parts[0])
			}
			if parts[0] != "*" && parts[0] != "" {
				parts[0] = string(catalog.JSON(parts[0]))
			}
		}
		p.Search, p.List = p.Search || next.descend, p.List || len(parts) > 1
		for _, part := range parts {
			choose, err := p.selector(strings.TrimSpace(part))
			if err != nil {
				return err
			}
			next.selectors = append(next.selectors, choose)
		}
		p.segments = append(p.segments, next)
	}
	p.Search, p.List = p.Search && !p.List, p.Search || p.List
	return nil
}

// cutBrackets splits "[a,b]rest" at its own commas. It gives no parts if it is not closed.
func cutBrackets(text string) (parts []string, rest string) {
	var quote byte
	for i, start, depth := 0, 1, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '(':
			depth++
		case c == ',' && depth == 1:
			parts, start = append(parts, text[start:i]), i+1
		case c == ']' && depth == 1:
			return append(parts, text[start:i]), text[i+1:]
		case c == ']' || c == ')':
			depth--
		}
	}
	return nil, ""
}

func (p *Path) selector(part string) (selector, error) {
	if back, ok := strings.CutPrefix(strings.ReplaceAll(part, " ", ""), "(@.length-"); ok {
		return named("-" + strings.TrimSuffix(back, ")")), nil
	}
	switch {
	case part == "":
		return nil, errors.New("a name is missing")
	case part == "*":
		p.List = true
		return children, nil
	case part[0] == '?':
		part = standardFilter(part)
	case !strings.ContainsAny(part, `'":(`):
		return named(part), nil
	}
	parsed, err := rfc.Parse("$[" + part + "]")
	if err != nil {
		return nil, fmt.Errorf("[%s] is not understood", part)
	}
	switch standard := parsed.Query().Segments()[0].Selectors()[0].(type) {
	case spec.Name:
		return named(string(standard)), nil
	case *spec.FilterSelector:
		p.Search = true
		return filtered(standard, strings.Contains(part, "$")), nil
	default:
		p.List = p.List || !takesOne(part)
		return sliced(standard), nil
	}
}

// takesOne reports whether a slice is one wide. jsonpath-plus has no negative
// index, so [-1:] is how its users ask for the last element.
func takesOne(slice string) bool {
	from, to, _ := strings.Cut(strings.ReplaceAll(slice, " ", ""), ":")
	start, badStart := strconv.Atoi(cmp.Or(from, "0"))
	end, badEnd := strconv.Atoi(cmp.Or(to, "0"))
	return badStart == nil && badEnd == nil && end == start+1
}

func sliced(slice spec.Selector) selector {
	return func(s *selection, parent gjson.Result) (found []string) {
		if !parent.IsArray() {
			return nil
		}
		var items []any
		for _, item := range children(s, parent) {
			items = append(items, item)
		}
		for _, item := range slice.Select(items, nil) {
			found = append(found, fmt.Sprint(item))
		}
		return found
	}
}
