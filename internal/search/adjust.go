package search

import (
	"slices"
	"strings"
	"unicode"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search/words"
)

// leanOn moves a part's scores toward the whole query's, which says what "it" is.
func (s *Scoring) leanOn(whole *Scoring) {
	for at, m := range s.Matches {
		s.adjust(at, contextWeight*(whole.scoreOf(m.position)-m.Score), "the rest of the query")
	}
}

// favourServers lowers the entries of servers that the query fits less well
// than another: a task tends to stay with the server that it is about.
func (s *Scoring) favourServers(fit map[string]float32) {
	for at, m := range s.Matches {
		own := m.Score
		if server := serverName(m.Entry); server != "" {
			own = max(own, fit[server])
		}
		s.adjust(at, serverWeight*(own-m.Score), "its server fits the query")
	}
}

// serverFit gives each server's best score.
func (s *Scoring) serverFit() map[string]float32 {
	fit := map[string]float32{}
	for _, m := range slices.Backward(s.Matches) {
		fit[m.Entry.Server] = m.Score
	}
	return fit
}

// doubtManagement lowers toolcrib's own tools, whose words ("list", "create",
// "server") are those of every task, unless the query is about tools as such,
// spells out their name or plainly means them.
func (s *Scoring) doubtManagement() {
	const plain, fade = 0.55, 0.25
	doubt := managementDoubt
	if slices.ContainsFunc(s.Terms, words.IsAboutTools) {
		doubt /= 4
	}
	for at, m := range s.Matches {
		if m.Entry.Kind != catalog.KindManagement {
			continue
		}
		named := min(1, s.named[m.position])
		unclear := min(1, max(0, plain-m.Score)/fade)
		if s.Vector == nil { // one word can make a high keyword score
			unclear = 2
		}
		s.adjust(at, -doubt*unclear*(1-named*named), "it manages toolcrib")
	}
}

// honourPhrases raises an entry that lists, among its keywords, a phrase whose
// every word the intent has: its author foresaw this request.
func (s *Scoring) honourPhrases() {
	said := func(term string) bool {
		return slices.ContainsFunc(s.Terms, func(own string) bool { return own == term || slices.Contains(words.Synonyms(own), term) })
	}
	foreseen := func(phrase string) bool {
		if !strings.Contains(phrase, " ") {
			return false
		}
		terms := words.Terms(catalog.Clip(phrase, mostEmbeddedParameter))
		return len(terms) > 1 && len(slices.DeleteFunc(terms, said)) == 0
	}
	for at, m := range s.Matches {
		if phrases := m.Entry.Keywords; slices.ContainsFunc(phrases[:min(len(phrases), mostProperties)], foreseen) {
			s.adjust(at, phraseBonus, "the query has one of its key phrases")
		}
	}
}

// honourNames puts an entry first if the intent is its name, and raises one
// whose name is written in the intent as only a name is ("git_log").
func (s *Scoring) honourNames(snapshot *catalog.Snapshot) {
	fields := strings.Fields(s.Text)
	for i := range fields {
		fields[i] = strings.TrimFunc(fields[i], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	var meant []*catalog.Entry
	if len(fields) == 1 || snapshot.Entry(s.Text) != nil {
		meant = snapshot.Candidates(s.Text)
	}
	for _, e := range meant {
		s.Add(e.Name, 0, "")
	}
	fields = slices.DeleteFunc(fields, func(field string) bool {
		return !strings.ContainsAny(field, "_-") && len(words.Humps(field)) == 1
	})
	var best float32
	for _, m := range s.Matches {
		best = max(best, m.Score)
	}
	for at, m := range s.Matches {
		// Whatever else was added, these stay above it.
		first := best + 1 - min(0, m.Score)
		switch e := m.Entry; {
		case slices.ContainsFunc(meant, func(named *catalog.Entry) bool { return named.Name == e.Name }):
			s.adjust(at, 3*first+best, "its exact name")
		case strings.EqualFold(s.Text, e.Name) || strings.EqualFold(s.Text, e.Tool):
			s.adjust(at, first, "its name")
		case slices.Contains(fields, e.Name) || slices.Contains(fields, e.Tool):
			s.adjust(at, mentionBonus, "the query names it")
		}
	}
}

// isWeak reports whether even the best match is a poor one.
func (s *Scoring) isWeak() bool {
	least := weakScore
	if s.Vector == nil {
		least = weakKeywordScore
	}
	return len(s.Matches) == 0 || s.Matches[0].Score < least
}
