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

// zone is a part of an entry with a length of its own, so that a long schema
// does not drown a word of the description.
type zone int

const (
	nameZone zone = iota
	proseZone
	schemaZone
	zones
)

// occurrence is a term in one entry, before the catalog's statistics are known.
type occurrence struct {
	term   int32
	counts [zones]float32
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
	b := keywordBuilder{ids: map[string]int32{}, spellings: map[string]string{}, runs: make(map[string][]int32, min(4*len(entries), 1<<16)), occurrences: make([]occurrence, 0, 32*len(entries))}
	ends := make([]int, len(entries))
	for i, e := range entries {
		b.first = len(b.occurrences)
		b.addEntry(e)
		ends[i] = len(b.occurrences)
	}
	return b.invert(ends)
}

func (b *keywordBuilder) addEntry(e *catalog.Entry) {
	b.add(ownName(e), nameZone, nameField)
	b.add(serverName(e), proseZone, serverField)
	for _, text := range [...]string{e.Title, e.Description, e.Notes, strings.Join(e.Keywords, " ")} {
		b.add(text, proseZone, 1)
	}
	eachProperty(e.InputSchema, func(p property) {
		b.add(p.name, schemaZone, parameterField)
		b.add(p.description, schemaZone, 1)
		p.choices.ForEach(func(index, choice gjson.Result) bool {
			b.add(choice.Str, schemaZone, choiceField)
			return index.Num < mostProperties
		})
	})
	eachProperty(e.OutputSchema, func(p property) { b.add(p.name, schemaZone, outputField) })
}

func (b *keywordBuilder) add(text string, in zone, weight float32) {
	for run := range words.Runs(catalog.Clip(text, mostIndexedText)) {
		for _, term := range b.termsOf(run) {
			if b.latest[term] < b.first {
				b.latest[term] = len(b.occurrences)
				b.occurrences = append(b.occurrences, occurrence{term: term})
			}
			b.occurrences[b.latest[term]].counts[in] += weight
		}
	}
}

func (b *keywordBuilder) termsOf(run string) []int32 {
	ids, known := b.runs[run]
	if known {
		return ids
	}
	run = strings.Clone(run) // the index must not keep whole texts alive
	terms := words.OfRun(run)
	if len(terms) == 1 {
		b.spellings[words.Fold(run)] = terms[0]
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
	var means [zones]float32
	for _, o := range b.occurrences {
		k.starts[o.term+1]++
		for in, count := range o.counts {
			means[in] += count / float32(len(ends))
		}
	}
	rarities := make([]float32, len(b.ids))
	for term := range rarities {
		k.starts[term+1] += k.starts[term]
		rarities[term] = k.rarity(int32(term))
	}
	next, start := slices.Clone(k.starts), 0
	for entry, end := range ends {
		weigh(b.occurrences[start:end], means, rarities, func(term int32, weight, nameShare float32) {
			k.postings[next[term]] = posting{int32(entry), uint16(weightUnit * weight), uint16(shareUnit * nameShare)}
			next[term]++
		})
		start = end
	}
	return k
}

// weigh gives the BM25F weight of each term of one entry, and its share of the name.
func weigh(occurrences []occurrence, meanLengths [zones]float32, rarities []float32, take func(term int32, weight, nameShare float32)) {
	var lengths, scales [zones]float32
	var name float32
	for _, o := range occurrences {
		for in, count := range o.counts {
			lengths[in] += count
		}
		if o.counts[nameZone] > 0 {
			name += rarities[o.term]
		}
	}
	for in, effect := range [zones]float32{nameLengthEffect, proseLengthEffect, schemaLengthEffect} {
		if lengths[in] > 0 {
			scales[in] = 1 / (1 - effect + effect*lengths[in]/meanLengths[in])
		}
	}
	for _, o := range occurrences {
		var count, nameShare float32
		for in, scale := range scales {
			count += scale * o.counts[in]
		}
		if o.counts[nameZone] > 0 {
			nameShare = min(1, rarities[o.term]/name)
		}
		take(o.term, rarities[o.term]*count*(saturation+1)/(count+saturation), nameShare)
	}
}
