package plan

import (
	"slices"
	"strings"

	"toolcrib/internal/search/words"
)

// The stems of verbs that ask to be told something, that say little about what is to
// be done, and that stand for each other.
const (
	findingVerbs = "find search look lookup locat list show display retriev fetch read see tell what which who where how"
	vagueVerbs   = "get make do use need want help give provid check take put set"
	bookingVerbs = "book reserv rent buy purchas"
)

// verbs are the stems with which the tools' descriptions begin: what can be
// asked for in this catalog.
type verbs map[string]bool

func leadingVerb(description string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(description), " ")
	if terms := nameTerms(first); len(terms) == 1 {
		return terms[0]
	}
	return ""
}

func (p *Planner) catalogVerbs() verbs {
	found := verbs{}
	for _, entry := range p.Snapshot.Entries {
		if p.Usable(entry) {
			found[leadingVerb(entry.Description)] = true
		}
	}
	// Descriptions also start with other words.
	for _, other := range strings.Fields("this it all api tool use for to in") {
		delete(found, other)
	}
	delete(found, "")
	return found
}

func (v verbs) starts(t token) bool {
	return len(t.terms) == 1 && !t.literal && !strings.HasSuffix(t.lower, "ed") && !strings.HasSuffix(t.lower, "ing") &&
		(!strings.HasSuffix(t.lower, "s") || strings.HasSuffix(t.lower, "ss")) && v[t.terms[0]]
}

// split cuts a task where search does, though never inside a quotation or a
// list of values, and also before "and" with a verb of the catalog's.
func (v verbs) split(task string) (parts []string) {
	tokens := readClause(task).tokens
	ends, count := map[int]bool{}, 0
	clauses := words.Clauses(task)
	for _, text := range clauses {
		count += len(strings.Fields(text))
		ends[count-1] = true
	}
	if count != len(tokens) { // a script without spaces
		return clauses
	}
	start := 0
	for i, t := range tokens {
		if rest := tokens[i+1:]; len(rest) == 0 || v.cuts(t, rest, ends[i], i-start+1) {
			parts, start = append(parts, clause{tokens: tokens[start : i+1]}.String()), i+1
		}
	}
	return parts
}

// cuts reports whether a clause of some length ends with a word. ends says that search thinks so.
func (v verbs) cuts(last token, rest []token, ends bool, length int) bool {
	switch {
	case last.open || len(rest) < 2:
		return false
	case length >= 3 && len(rest) > 2 && rest[0].lower == "and" && (rest[1].lower == "then" || v.starts(rest[1])):
		return true
	case last.quoted && strings.HasSuffix(last.text, ","):
		return ends && !rest[1].quoted // as in "name 'Ann', email 'ann@example.com'"
	case last.quoted && oneOf(rest[0].text, "to from into in with for"):
		return false // the full stop was the quotation's
	}
	return ends
}

// action gives the stem of the verb with which a clause asks for something, "?"
// for a request whose verb says little, and "" for a mere statement.
func (v verbs) action(c clause) string {
	vague := false
	for _, t := range c.tokens[:min(len(c.tokens), 9)] {
		switch {
		case len(t.terms) != 1:
		case oneOf(t.terms[0], vagueVerbs):
			vague = true
		case oneOf(t.terms[0], findingVerbs) || v.starts(t):
			return t.terms[0]
		}
	}
	if vague || len(c.tokens) > 0 && !c.has("is are am i'm will must has have") {
		return "?"
	}
	return ""
}

// agreement is what a clause's verb says for or against a tool.
func agreement(action string, t *tool) float64 {
	does := func(verb string) bool { return slices.Contains(t.terms, verb) || leadingVerb(t.Description) == verb }
	switch {
	case action == "" || action == "?":
		return 0
	case oneOf(action, findingVerbs):
		if t.finds() {
			return verbBonus / 2
		}
		return 0
	case does(action) || slices.ContainsFunc(words.Synonyms(action), does) || oneOf(action, bookingVerbs) && slices.ContainsFunc(strings.Fields(bookingVerbs), does):
		return verbBonus
	}
	return -verbBonus / 2
}
