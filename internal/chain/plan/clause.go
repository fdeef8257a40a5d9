package plan

import (
	"slices"
	"strings"
	"unicode"

	"toolcrib/internal/search/words"
)

// clause is a part of the task, read word by word.
type clause struct {
	text   string
	tokens []token
	// action is as verbs.action gives it.
	action string
}

type token struct {
	text, lower string
	terms       []string
	// literal marks a value: a number, a path, a name or something quoted.
	literal, quoted bool
	// open says that a quotation goes on after this word.
	open bool
}

func oneOf(word, list string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }

func readClause(text string) clause {
	const quotes = "\"'`“”‘’"
	c := clause{text: text}
	inQuotes, opening := false, true
	for _, word := range strings.Fields(text) {
		word = strings.TrimLeft(word, "([")
		inQuotes = inQuotes || strings.IndexAny(word, quotes) == 0
		unpunctuated := strings.TrimRight(word, ".,;:!?)]")
		bare := strings.Trim(unpunctuated, quotes)
		t := token{text: word, lower: strings.ToLower(bare), quoted: inQuotes}
		isName := !opening && len(bare) > 1 && unicode.IsUpper(rune(bare[0])) && strings.ToUpper(bare) != bare
		t.literal = inQuotes || isName || strings.ContainsAny(bare, "0123456789/@") || words.Generalize(bare) != bare
		if !inQuotes {
			t.terms = nameTerms(bare)
		}
		inQuotes = inQuotes && strings.TrimRight(unpunctuated, quotes) == unpunctuated
		t.open = inQuotes
		c.tokens = append(c.tokens, t)
		opening = strings.HasSuffix(word, ".") || strings.HasSuffix(word, "?")
	}
	return c
}

// nameTerms gives the stems of a name's words. Unlike a search it keeps the
// common ones, since "id", "to" and "name" tell parameters apart.
func nameTerms(name string) (terms []string) {
	for run := range words.Runs(name) {
		for _, word := range words.Humps(run) {
			if word = strings.TrimRightFunc(words.Fold(word), unicode.IsDigit); word != "" && !oneOf(word, "a an the of or by") {
				terms = append(terms, words.Stem(word))
			}
		}
	}
	return terms
}

func (c clause) join(other clause) clause {
	return clause{c.text + " " + other.text, slices.Concat(c.tokens, other.tokens), c.action}
}

func (c clause) String() string {
	texts := make([]string, len(c.tokens))
	for i, t := range c.tokens {
		texts[i] = t.text
	}
	return strings.Join(texts, " ")
}

// head is the action and its object, without the details that follow. Those
// often name another step's result, and so would match that step's tool.
func (c clause) head() string {
	var kept []string
	content := 0
	for _, t := range c.tokens {
		if content >= 2 && oneOf(t.lower, "of with for on using from based by at in if as that which between") {
			break
		}
		if t.quoted || oneOf(t.lower, "and then finally after that also lastly") && content == 0 {
			continue
		}
		if kept = append(kept, t.text); !t.literal && !oneOf(t.lower, "i a an the to me my want need help please can could you would like it them i'm looking out number list details total value") {
			content++
		}
	}
	if len(kept) == 0 {
		return c.text
	}
	return strings.Join(kept, " ")
}

// find gives the positions of the words that have one of the terms.
func (c clause) find(terms []string) (positions []int) {
	for i, t := range c.tokens {
		if slices.ContainsFunc(t.terms, func(term string) bool { return slices.Contains(terms, term) }) {
			positions = append(positions, i)
		}
	}
	return positions
}

// coverage is the share of the terms that the clause has.
func (c clause) coverage(terms []string) float64 {
	found := 0
	for i := range terms {
		if len(c.find(terms[i:i+1])) > 0 {
			found++
		}
	}
	return float64(found) / float64(max(1, len(terms)))
}

func (c clause) has(list string) bool {
	return slices.ContainsFunc(c.tokens, func(t token) bool { return !t.quoted && oneOf(t.lower, list) })
}

// refersBack reports whether the clause speaks of something that came before.
func (c clause) refersBack() bool {
	for i, t := range c.tokens {
		if t.quoted || i == 0 {
			continue
		}
		before := c.tokens[i-1].lower
		if oneOf(t.lower, "it them their its those these his her both each") || oneOf(t.lower, "result results output rows") && oneOf(before, "the that those") ||
			t.lower == "that" && oneOf(before, "on of with to use for from in") {
			return true
		}
	}
	return false
}

// supplies reports whether the clause gives a value beside one of the terms, as
// in "a tax rate of 5%" and "a 20% tip".
func (c clause) supplies(terms []string) bool {
	for _, at := range c.find(terms) {
		if at > 0 && c.tokens[at-1].literal && !strings.HasSuffix(c.tokens[at-1].text, ",") {
			return true
		}
		for _, next := range c.tokens[at+1 : min(at+4, len(c.tokens))] {
			if next.literal {
				return true
			}
			if !oneOf(next.lower, "of is as = named called") && !slices.ContainsFunc(next.terms, func(term string) bool { return slices.Contains(terms, term) }) {
				break
			}
		}
	}
	return false
}

// equates reports whether the clause sets one thing to another, as in "a length
// equal to the GCD" and "that age as the length".
func (c clause) equates(one, other []string) bool {
	for _, i := range c.find(one) {
		for _, j := range c.find(other) {
			between := clause{tokens: c.tokens[min(i, j):max(i, j)]}
			if len(between.tokens) <= 5 && between.has("as equal is") {
				return true
			}
		}
	}
	return false
}
