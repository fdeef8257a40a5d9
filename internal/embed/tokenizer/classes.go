package tokenizer

import (
	"unicode"
	"unicode/utf8"
)

func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isPunctuation counts ASCII's symbols too, as BERT does.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return unicode.IsPunct(r)
}

func isAccent(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) }

// isChinese has BERT's ranges, which are not quite Unicode's Han.
func isChinese(r rune) bool {
	within := func(low, high rune) bool { return low <= r && r <= high }
	return r >= 0x3400 && (r <= 0x4DBF || within(0x4E00, 0x9FFF) || within(0xF900, 0xFAFF) ||
		within(0x20000, 0x2A6DF) || within(0x2A700, 0x2B81F) || within(0x2B920, 0x2CEAF) || within(0x2F800, 0x2FA1F))
}
