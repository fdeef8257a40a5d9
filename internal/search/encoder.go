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

// readable leaves out of a text what would be noise, unless that is all of it.
func (e *encoder) readable(text string) string {
	if !e.englishOnly() {
		return text
	}
	if rest := words.WithoutUnspaced(text); strings.ContainsFunc(rest, unicode.IsLetter) {
		return rest
	}
	return text
}

// keywordShare is how much keywords count against meaning for a text. They count
// more in a large catalog, which has near twins that only their words tell apart.
func (e *encoder) keywordShare(text string, entries int) float32 {
	const small, large = 500, 4000
	crowded := float32(min(1, max(0, math.Log(float64(entries)/small)/math.Log(large/small))))
	usual := keywordWeight + (crowdedWeight-keywordWeight)*crowded
	ifUnspaced := usual
	switch {
	case e.englishOnly():
		ifUnspaced = unreadWeight
	case e.remote:
		ifUnspaced = (usual + unreadWeight) / 2
	}
	return usual + (ifUnspaced-usual)*words.UnspacedShare(text)
}
