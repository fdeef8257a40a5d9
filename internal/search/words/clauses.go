package words

import (
	"strings"
	"unicode/utf8"
)

// Clauses cuts a request into the parts that may each need a tool: at the ends
// of sentences, before "then" and its like, and at an "and" or a comma that a
// new request follows. The parts joined by spaces are the text again.
func Clauses(text string) []string {
	var clauses []string
	for line := range strings.Lines(sentenceEnds().Replace(text)) {
		fields := strings.Fields(line)
		start := 0
		for i := 1; i <= len(fields); i++ {
			if i == len(fields) || endsSentence(fields[i-1]) || opensClause(fields[i-1], fields[i:]) {
				clauses, start = append(clauses, strings.Join(fields[start:i], " ")), i
			}
		}
	}
	return joinFragments(clauses)
}

func sentenceEnds() *strings.Replacer {
	return strings.NewReplacer("。", "。\n", "？", "？\n", "！", "！\n", "；", "；\n")
}

func endsSentence(field string) bool {
	field = strings.TrimRight(field, `"')”’`)
	last, _ := utf8.DecodeLastRuneInString(field)
	if last == '.' { // but not "Dr." or "U.S."
		return strings.Count(field, ".") == 1 && (len(field) > 3 || classOf(rune(field[0])) != upper) || len(field) > 6
	}
	return last == '?' || last == '!' || last == ';'
}

func opensClause(before string, rest []string) bool {
	word := bare(rest[0])
	switch {
	case word == "and" && len(rest) > 1:
		return connectives()[bare(rest[1])] || openers()[bare(rest[1])]
	case bare(before) == "and":
		return false
	case strings.HasSuffix(before, ","):
		return connectives()[word] || openers()[word]
	}
	return connectives()[word]
}

func bare(field string) string { return strings.ToLower(strings.TrimRight(field, ",:")) }

// joinFragments gives a part too short to ask for anything to its neighbour.
func joinFragments(clauses []string) []string {
	var joined []string
	pending := ""
	for _, clause := range clauses {
		pending = strings.TrimSpace(pending + " " + clause)
		if terms := len(Terms(clause)); terms >= 2 || terms == 1 && strings.Count(clause, " ") >= 2 {
			joined, pending = append(joined, pending), ""
		}
	}
	if len(joined) == 0 {
		return []string{pending}
	}
	if pending != "" {
		joined[len(joined)-1] += " " + pending
	}
	return joined
}

var connectives = lazySet(`then additionally finally lastly afterwards furthermore 그리고`)

// openers are words with which a request or a question tends to start.
var openers = lazySet(`also after next can could would please i what how where who which when is are do does
add analyze book build buy calculate check commit compare compute convert copy create delete display download draw edit
email export extract fetch find generate get give help insert let list look make move open order play plot post provide
put read recommend remove rename retrieve run save schedule search send set share show start stop store suggest
summarize take tell translate turn update upload use verify write`)
