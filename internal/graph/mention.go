package graph

import (
	"iter"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// maxMentions bounds the edges from a description that lists its whole server.
const maxMentions = 8

// nameIndex finds the entry that a word of a description names.
type nameIndex struct {
	inServer map[scoped]*catalog.Entry
	// anywhere holds nil for a name that several entries have.
	anywhere map[string]*catalog.Entry
}

func indexNames(entries []*catalog.Entry) nameIndex {
	index := nameIndex{make(map[scoped]*catalog.Entry, len(entries)), make(map[string]*catalog.Entry, 2*len(entries))}
	for _, e := range entries {
		index.inServer[scoped{e.Server, e.Tool}] = e
		if _, repeated := index.anywhere[e.Tool]; repeated {
			index.anywhere[e.Tool] = nil
		} else {
			index.anywhere[e.Tool] = e
		}
	}
	for _, e := range entries {
		index.anywhere[e.Name] = e
	}
	return index
}

// named gives the entry that a word means to a reader of from's description.
func (index nameIndex) named(word string, from *catalog.Entry) *catalog.Entry {
	if e := index.inServer[scoped{from.Server, word}]; e != nil {
		return e
	}
	// A server knows nothing of other servers: only the user's own entries mean those.
	own := from.Kind != catalog.KindTool && from.Kind != catalog.KindRegistered
	if own && strings.Contains(word, "_") || strings.Contains(word, catalog.Separator) {
		return index.anywhere[strings.TrimPrefix(word, "mcp__")]
	}
	return nil
}

// anyIn reports whether a text names an entry.
func (index nameIndex) anyIn(text string, from *catalog.Entry) bool {
	for start, end := range namesIn(text) {
		if index.named(text[start:end], from) != nil {
			return true
		}
	}
	return false
}

func (index nameIndex) mentions(e *catalog.Entry, params []param) []catalog.Edge {
	var edges []catalog.Edge
	for _, source := range append([]param{{description: e.Description}}, params...) {
		text := source.description
		for start, end := range namesIn(text) {
			word := text[start:end]
			other := index.named(word, e)
			if other == nil || other == e || slices.ContainsFunc(params, func(p param) bool { return p.name == word }) {
				continue
			}
			if len(edges) == maxMentions {
				return edges
			}
			edge := catalog.Edge{From: e.Name, To: other.Name, Origin: catalog.Inferred, Param: source.name}
			var reversed bool
			if edge.Relation, reversed = relationIn(text[:start], text[end:], source); reversed && other.Server != e.Server {
				edge.Relation = catalog.WorksWith // no server may make itself another's prerequisite
			} else if reversed {
				edge.From, edge.To = edge.To, edge.From
			}
			edges = append(edges, edge)
		}
	}
	return edges
}

// namesIn yields the bounds of each word that is written as a name rather
// than as prose: with an underscore, a hyphen or an inner capital, or in backticks.
func namesIn(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for end := 0; end < len(text); end++ {
			start, marked := end, end > 0 && text[end-1] == '`'
			for ; end < len(text) && inName(text[end]); end++ {
				c := text[end]
				marked = marked || c == '_' || c == '-' || c >= 'A' && c <= 'Z' && end > start && text[end-1] >= 'a'
			}
			if marked && end > start && !yield(start, end) {
				return
			}
		}
	}
}

func inName(c byte) bool {
	return c == '_' || c == '-' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// relationIn reads the sentence around a name. reversed says that the named
// entry is the one that needs the other. Only plain wording makes a
// prerequisite, because search brings those along.
func relationIn(before, after string, source param) (relation string, reversed bool) {
	before, after = sentenceEnd(before), sentenceStart(after)
	says := func(text string, phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, " "+phrase+" ") })
	}
	beforeThis := []string{"before this", "before using this", "before calling this", "before running this"}
	afterThis := says(before+after, "after this", "after using this", "after calling this")
	switch whole := before + after; {
	case says(whole, "instead", "unlike", "rather", "deprecated", "prefer", "similar", "alternative", "never") || says(before, "not use", "t use"):
		return catalog.Related, false
	case afterThis, source.name != "" && !source.required, says(whole, "if", "unless", "optionally", "not", "no") && !says(before, "must"):
		return catalog.WorksWith, false
	case says(whole, beforeThis...), says(after, "first", "beforehand") && !says(after, "the first"),
		says(before, "first call", "first use", "first run", "requires", "returned by", "returned from", "obtained from", "only after", "this after", "tool after"),
		source.name != "" && (says(before, "from", "via", "returned", "obtained") || says(after, "to get", "to find", "to obtain")):
		return catalog.Requires, false
	case source.name == "" && says(before, "this", "must be called") && says(before, "before", "prior to"):
		return catalog.Requires, true
	}
	return catalog.WorksWith, false
}

// reach is how far from a name its sentence is read.
const reach = 160

// sentenceEnd gives the last sentence of text as words between spaces.
func sentenceEnd(text string) string {
	text = text[max(0, len(text)-reach):]
	text = text[max(strings.LastIndex(text, ". "), strings.LastIndexAny(text, "\n;!?"))+1:]
	return " " + strings.Join(words(text), " ") + " "
}

// sentenceStart gives the first sentence of text as words between spaces.
func sentenceStart(text string) string {
	text, _, _ = strings.Cut(text[:min(len(text), reach)], ". ")
	return " " + strings.Join(words(text[:strings.IndexAny(text+"\n", "\n;!?")]), " ") + " "
}
