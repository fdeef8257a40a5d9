package search

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search/words"
)

// keywords is an inverted index with BM25 weights worked out beforehand.
type keywords struct {
	ids map[string]int32
	// spellings gives the term of each plain word, for correcting slips.
	spellings map[string]string
	// The postings of term t are postings[starts[t]:starts[t+1]].
	starts   []int32
	postings []posting
	size     int
}

// posting is what one term says for one entry.
type posting struct {
	entry int32
	// weight is BM25's, in 1/weightUnit. nameShare is how much of the entry's
	// name the term is, in 1/shareUnit.
	weight, nameShare uint16
}

const (
	weightUnit = 1 << 13
	shareUnit  = 1<<16 - 1
)

func (k *keywords) of(term int32) []posting { return k.postings[k.starts[term]:k.starts[term+1]] }

// rarity is a term's inverse document frequency, scaled so that a term of one
// entry has 1 in a catalog of any size.
func (k *keywords) rarity(term int32) float32 {
	idf := func(count int32) float64 {
		return math.Log(1 + (float64(k.size)-float64(count)+0.5)/(float64(count)+0.5))
	}
	return float32(idf(k.starts[term+1]-k.starts[term]) / idf(1))
}

// occurrence is a term in one entry, before the catalog's statistics are known.
type occurrence struct {
	term   int32
	count  float32
	inName bool
}

type keywordBuilder struct {
	ids       map[string]int32
	spellings map[string]string
	// runs remembers each run's terms, because stemming is slow and words repeat.
	runs map[string][]int32
	// latest is where in occurrences each term was last seen, and first is
	// where the current entry's begin.
	latest      []int
	first       int
	occurrences []occurrence
}

func newKeywords(entries []*catalog.Entry) *keywords {
	b := keywordBuilder{ids: map[string]int32{}, spellings: map[string]string{}, runs: map[string][]int32{}, occurrences: make([]occurrence, 0, 24*len(entries))}
	ends := make([]int, len(entries))
	for i, e := range entries {
		b.first = len(b.occurrences)
		b.addEntry(e)
		ends[i] = len(b.occurrences)
	}
	return b.invert(ends)
}

func (b *keywordBuilder) addEntry(e *catalog.Entry) {
	b.add(ownName(e), nameField)
	for i := b.first; i < len(b.occurrences); i++ {
		b.occurrences[i].inName = true
	}
	b.add(serverName(e), serverField)
	b.add(e.Title, 1)
	b.add(e.Description, 1)
	b.add(e.Notes, 1)
	b.add(strings.Join(e.Keywords, " "), 1)
	eachProperty(e.InputSchema, func(p property) {
		b.add(p.name, parameterField)
		b.add(p.description, parameterTextField)
		p.choices.ForEach(func(index, choice gjson.Result) bool {
			b.add(choice.Str, choiceField)
			return index.Num < mostProperties
		})
	})
	eachProperty(e.OutputSchema, func(p property) { b.add(p.name, outputField) })
}

func (b *keywordBuilder) add(text string, weight float32) {
	for run := range words.Runs(catalog.Clip(text, mostIndexedText)) {
		for _, term := range b.termsOf(run) {
			if b.latest[term] < b.first {
				b.latest[term] = len(b.occurrences)
				b.occurrences = append(b.occurrences, occurrence{term: term})
			}
			b.occurrences[b.latest[term]].count += weight
		}
	}
}

func (b *keywordBuilder) termsOf(run string) []int32 {
	ids, known := b.runs[run]
	if known {
		return ids
	}
	terms := words.OfRun(strings.Clone(run)) // the index must not keep whole texts alive
	if len(terms) == 1 {
		b.spellings[strings.Clone(words.Fold(run))] = terms[0]
	}
	for _, term := range terms {
		id, known := b.ids[term]
		if !known {
			id = int32(len(b.ids))
			b.ids[term], b.latest = id, append(b.latest, -1)
		}
		ids = append(ids, id)
	}
	b.runs[run] = ids
	return ids
}

// invert turns the entries' occurrences, which end at ends, into postings.
func (b *keywordBuilder) invert(ends []int) *keywords {
	k := &keywords{ids: b.ids, spellings: b.spellings, starts: make([]int32, len(b.ids)+1), postings: make([]posting, len(b.occurrences)), size: len(ends)}
	var total float64
	for _, o := range b.occurrences {
		k.starts[o.term+1]++
		total += float64(o.count)
	}
	rarities := make([]float32, len(b.ids))
	for term := range rarities {
		k.starts[term+1] += k.starts[term]
		rarities[term] = k.rarity(int32(term))
	}
	meanLength := float32(total) / float32(len(ends))
	next, start := slices.Clone(k.starts), 0
	for entry, end := range ends {
		var length, name float32
		for _, o := range b.occurrences[start:end] {
			length += o.count
			if o.inName {
				name += rarities[o.term]
			}
		}
		damping := saturation * (1 - lengthEffect + lengthEffect*length/meanLength)
		for _, o := range b.occurrences[start:end] {
			p := posting{entry: int32(entry), weight: uint16(weightUnit * rarities[o.term] * o.count * (saturation + 1) / (o.count + damping))}
			if o.inName {
				p.nameShare = uint16(shareUnit * min(1, rarities[o.term]/name))
			}
			k.postings[next[o.term]] = p
			next[o.term]++
		}
		start = end
	}
	return k
}
