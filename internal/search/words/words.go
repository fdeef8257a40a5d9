// Package words turns names and prose into the terms that keyword search matches.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// longest is the most bytes in a word. Longer runs are hashes and encoded data.
const longest = 48

type class uint8

const (
	gap class = iota
	lower
	upper
	digit
	syllable // of a script that does not put spaces around its words
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf:
		return gap
	case r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)):
		return syllable
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r), unicode.IsMark(r):
		return lower
	}
	return gap
}

// Runs yields the stretches of letters and digits in a text. A stretch of
// Chinese, Japanese, Korean or Thai is a run of its own.
func Runs(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !isASCII(text) {
			text = norm.NFKC.String(text)
		}
		start, open := 0, gap
		for i, r := range text {
			now := classOf(r)
			if now == upper || now == digit {
				now = lower
			}
			if now != open {
				if open != gap && !yield(text[start:i]) {
					return
				}
				start, open = i, now
			}
		}
		if open != gap {
			yield(text[start:])
		}
	}
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Humps cuts a run where its case shows a new word: "getHTTPStatus" is
// "get", "HTTP" and "Status". "URLs" is one word.
func Humps(run string) []string {
	var parts []string
	start, before := 0, gap
	for i, r := range run {
		now := classOf(r)
		if now == upper && (before == lower || before != gap && startsWord(run[i+utf8.RuneLen(r):])) {
			parts, start = append(parts, run[start:i]), i
		}
		before = now
	}
	return append(parts, run[start:])
}

// startsWord reports whether what follows a capital makes it the start of a
// word, rather than the end of an acronym.
func startsWord(rest string) bool {
	first, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	return classOf(first) == lower && (first != 's' || classOf(second) == lower)
}

// Spaced writes an identifier as words: "read_textFile" is "read text File".
func Spaced(identifier string) string {
	var parts []string
	for run := range Runs(identifier) {
		parts = append(parts, Humps(run)...)
	}
	return strings.Join(parts, " ")
}

// Unspaced reports whether a run is in a script that has no spaces to cut at.
func Unspaced(run string) bool {
	first, _ := utf8.DecodeRuneInString(run)
	return classOf(first) == syllable
}

// UnspacedShare is the part of a text's words that are in Unspaced runs.
func UnspacedShare(text string) float32 {
	var unspaced, spaced float32
	for run := range Runs(text) {
		if Unspaced(run) {
			unspaced += float32((utf8.RuneCountInString(run) + 2) / 3) // about three characters a word
		} else if strings.ContainsFunc(run, unicode.IsLetter) {
			spaced++
		}
	}
	return unspaced / max(1, spaced+unspaced)
}

// WithoutUnspaced puts a space in place of each Unspaced run.
func WithoutUnspaced(text string) string {
	if isASCII(text) {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return classOf(r) == syllable }), " ")
}

// Fold puts a word in lower case and takes the accents off Latin letters.
func Fold(word string) string {
	word = strings.ToLower(word)
	if isASCII(word) {
		return word
	}
	return strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}
