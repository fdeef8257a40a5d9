package tokenizer

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// inUnicode8 is needed because the reference takes its character classes from
// that version: to it, a newer mark or sign is part of a word.
func inUnicode8(r rune) bool { return unicode.Is(rangetable.Assigned("8.0.0"), r) }

func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && inUnicode8(r)
}

// isPunctuation counts ASCII's symbols too, as BERT does.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	reclassified := r == 0x166D || r == 0x111C9
	return reclassified || unicode.IsPunct(r) && inUnicode8(r)
}

func isAccent(r rune) bool {
	switch r { // reclassified since Unicode 8
	case 0x1734, 0x1171E:
		return true
	case 0x1885, 0x1886, 0xA9BD, 0x111C9:
		return false
	}
	return r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) && inUnicode8(r)
}

// isChinese has BERT's ranges, which are not quite Unicode's Han.
func isChinese(r rune) bool {
	within := func(low, high rune) bool { return low <= r && r <= high }
	return r >= 0x3400 && (r <= 0x4DBF || within(0x4E00, 0x9FFF) || within(0xF900, 0xFAFF) ||
		within(0x20000, 0x2A6DF) || within(0x2A700, 0x2B81F) || within(0x2B920, 0x2CEAF) || within(0x2F800, 0x2FA1F))
}
