package words

import (
	"hash/fnv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Terms gives the terms of a text in order, repeats included.
func Terms(text string) []string {
	var terms []string
	for run := range Runs(text) {
		terms = append(terms, OfRun(run)...)
	}
	return terms
}

// OfRun gives the terms of one of Runs: the stems of its words, less those
// that say nothing, or for an Unspaced run its pairs of characters.
func OfRun(run string) []string {
	if Unspaced(run) {
		return pairs(run)
	}
	parts := Humps(run)
	// "GitHub" is also written "github".
	if len(parts) > 1 && len(parts) <= 3 && classOf(rune(run[0])) == upper {
		parts = append(parts, run)
	}
	var terms []string
	for _, part := range parts {
		if word := Fold(part); len(word) <= longest && !IsStop(word) {
			terms = append(terms, Stem(word))
		}
	}
	return terms
}

// pairs starts with the first character alone, because Korean joins particles
// to words of one syllable.
func pairs(run string) []string {
	var starts []int
	for i := range run {
		starts = append(starts, i)
	}
	starts = append(starts, len(run))
	terms := []string{run[:starts[1]]}
	for i := 2; i < len(starts); i++ {
		terms = append(terms, run[starts[i-2]:starts[i]])
	}
	return terms
}

// Stem gives the English stem of a folded word.
func Stem(word string) string {
	slot := &recentStems[hashOf(word)%uint32(len(recentStems))]
	if recent := slot.Load(); recent != nil && recent.word == word {
		return recent.stem
	}
	word = strings.Clone(word) // the cache must not keep whole texts alive
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	slot.Store(&stemmed{word, env.Current()})
	return env.Current()
}

type stemmed struct{ word, stem string }

// recentStems spares the stemmer, which is slow, the words that keep coming back.
var recentStems [8192]atomic.Pointer[stemmed]

func hashOf(word string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(word))
	return hash.Sum32()
}

// IsStop reports whether a folded word says nothing about which tool is meant.
func IsStop(word string) bool { return stopWords()[word] }

// IsAboutTools reports whether a term is one of those in which toolcrib speaks of itself.
func IsAboutTools(term string) bool { return ownTerms()[term] }

var ownTerms = lazySet(`tool toolcrib toolhub mcpbox mcp chain catalog registri`)

var stopWords = lazySet(`a about above after again all also am an and any are as at be because been before being between
both but by can could did do does doing during each for from further had has have having he her here hers him his how i
if in into is it its itself just let me might more most must my myself need no nor not of once only or other our ours
own please same shall she should so some such than that the their them then there these they this those through to too
until us very want was we were what when where which while who whom why will with would you your s t m d ll ve re like help`)

func lazySet(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
}
