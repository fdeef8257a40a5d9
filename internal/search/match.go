package search

import (
	"cmp"
	"math"
	"slices"

	"toolcrib/internal/search/words"
)

// probe is a term of the index that a query looks for.
type probe struct {
	term   int32
	text   string
	weight float32
}

// probes gives the terms to look for: the text's own, and with less weight
// those that it may also mean.
func (k *keywords) probes(text string) []probe {
	var probes []probe
	add := func(text string, weight float32) bool {
		term, known := k.ids[text]
		if known && weight > 0 {
			probes = append(probes, probe{term, text, weight})
		}
		return known
	}
	addWithSynonyms := func(text string) bool {
		known, group, weight := add(text, 1), words.Synonyms(text), synonymWeight
		if !known {
			weight = standInWeight
		}
		for _, synonym := range group {
			add(synonym, weight)
		}
		return known || group != nil
	}
	var previous, beforeThat string
	for run := range words.Runs(text) {
		terms := words.OfRun(run)
		if words.Unspaced(run) {
			// A long word has many pairs, and is still one word.
			weight := float32(math.Pow(float64(len(terms)), -pairDamping))
			for _, term := range terms {
				add(term, weight)
			}
			for _, letter := range run {
				add(string(letter), weight*letterWeight)
			}
			previous = ""
			continue
		}
		word := words.Fold(run)
		for _, term := range terms {
			if !addWithSynonyms(term) && len(terms) == 1 {
				add(k.corrected(word), standInWeight)
			}
		}
		// "mind map" may be written "mindmap", and "log me in" means "login".
		if previous != "" && !words.IsStop(previous) {
			addWithSynonyms(compound(previous, word))
		} else if isPronoun(previous) && beforeThat != "" && !words.IsStop(beforeThat) {
			addWithSynonyms(compound(beforeThat, word))
		}
		previous, beforeThat = word, previous
	}
	slices.SortFunc(probes, func(a, b probe) int { return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(b.weight, a.weight)) })
	return slices.CompactFunc(probes, func(a, b probe) bool { return a.term == b.term })
}

func isPronoun(word string) bool {
	return word == "me" || word == "us" || word == "it" || word == "them"
}

// compound gives the term of two words written as one, or "".
func compound(first, second string) string {
	switch second {
	case "into":
		second = "in"
	case "in":
	default:
		if words.IsStop(second) {
			return ""
		}
	}
	return words.Stem(first + second)
}

// corrected gives the commonest term that is one slip of the fingers from an
// unknown word, or "". Short words are too often one slip from another word.
func (k *keywords) corrected(word string) string {
	const shortest, longest = 5, 20
	if len(word) < shortest || len(word) > longest {
		return ""
	}
	best, bestCount := "", 0
	try := func(spelling []byte) {
		if term, known := k.spellings[string(spelling)]; known && len(k.of(k.ids[term])) > bestCount {
			best, bestCount = term, len(k.of(k.ids[term]))
		}
	}
	var buffer [longest + 1]byte
	edit := func(at int, insert string, skip int) []byte {
		return append(append(append(buffer[:0], word[:at]...), insert...), word[at+skip:]...)
	}
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for at := 1; at < len(word); at++ { // the first letter is seldom the wrong one
		try(edit(at, "", 1))
		if at+1 < len(word) {
			try(edit(at, string([]byte{word[at+1], word[at]}), 2))
		}
		for i := range letters {
			try(edit(at, letters[i:i+1], 0))
			if len(word) > shortest+1 {
				try(edit(at, letters[i:i+1], 1))
			}
		}
	}
	return best
}

// score adds each entry's BM25 score to bm25, and to named how much of its
// name the probes cover. It gives the best BM25 score.
func (k *keywords) score(probes []probe, bm25, named []float32) (best float32) {
	for _, p := range probes {
		weight, share := p.weight/weightUnit, p.weight/shareUnit
		for _, found := range k.of(p.term) {
			sum := bm25[found.entry] + weight*float32(found.weight)
			bm25[found.entry] = sum
			named[found.entry] += share * float32(found.nameShare)
			if sum > best {
				best = sum
			}
		}
	}
	return best
}

// matched gives the probes that an entry has, the most telling first.
func (k *keywords) matched(probes []probe, entry int32) []probe {
	var found []probe
	for _, p := range probes {
		postings := k.of(p.term)
		if at, ok := slices.BinarySearchFunc(postings, entry, func(p posting, entry int32) int { return cmp.Compare(p.entry, entry) }); ok {
			found = append(found, probe{p.term, p.text, p.weight * float32(postings[at].weight)})
		}
	}
	slices.SortStableFunc(found, func(a, b probe) int { return cmp.Compare(b.weight, a.weight) })
	return found
}
