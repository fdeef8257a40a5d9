package search

import (
	"math"
	"strings"
	"unicode"

	"toolcrib/internal/embed"
	"toolcrib/internal/search/words"
)

// encoder is an open embed.Encoder. An index is for one *encoder.
type encoder struct {
	embed.Encoder
	// remote says that it is an endpoint, whose languages are not known.
	remote bool
	// width, unless 0, is the length that its vectors turned out to have. An
	// endpoint can swap its model and keep the name.
	width int
}

// englishOnly reports whether Chinese, Japanese and Korean are known to be noise to it.
func (e *encoder) englishOnly() bool { return !e.remote && !e.ReadsCJK() }

// readable leaves out of a text what would be noise, which may be all of it.
func (e *encoder) readable(text string) string {
	if !e.englishOnly() {
		return text
	}
	if rest := words.WithoutUnspaced(text); rest == text || strings.ContainsFunc(rest, unicode.IsLetter) {
		return rest
	}
	return ""
}

// shares says how much of a text's score comes from keywords, and how much from
// meaning that is borrowed because the model cannot read it. Keywords count more
// in a large catalog, which has near twins that only their words tell apart.
func (e *encoder) shares(text string, entries int) (keywords, borrowed float32) {
	const small, large = 500, 4000
	crowded := float32(min(1, max(0, math.Log(float64(entries)/small)/math.Log(large/small))))
	usual, unspaced := keywordWeight+(crowdedWeight-keywordWeight)*crowded, words.UnspacedShare(text)
	ifUnspaced := unspacedWeight
	switch {
	case e.englishOnly():
		ifUnspaced, borrowed = unreadWeight, (1-unreadWeight)*unspaced
	case e.remote:
		ifUnspaced = (unspacedWeight + unreadWeight) / 2
	}
	return usual + (ifUnspaced-usual)*unspaced, borrowed
}
