package learn

import (
	"slices"
	"strings"

	"toolcrib/internal/search/words"
)

// topics are a label, then the words that point to it.
const topics = `testing test spec coverage assert regression qa
coding code write implement program function refactor compile script develop class
debugging debug bug crash traceback troubleshoot exception fix
api api endpoint rest graphql webhook sdk
database database sql postgres sqlite mysql migration schema
files file folder directory
web web website browser url scrape html page
search search research lookup find
data data csv json spreadsheet excel dataset analyze chart statistics
documentation document documentation readme docs
git git commit branch merge repository github
deployment deploy release docker kubernetes ci pipeline
security security auth password vulnerability encrypt
communication email message slack chat notify
scheduling calendar schedule meeting remind
media image photo video audio`

// Topics names a task's topics, then the words of it that no topic covers.
func Topics(task string) []string {
	const most = 8
	terms := words.Terms(task)
	labels, covered := []string{}, map[string]bool{}
	for line := range strings.Lines(topics) {
		label, signs, _ := strings.Cut(line, " ")
		for _, sign := range words.Terms(signs) {
			if covered[sign] = true; slices.Contains(terms, sign) && !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	for run := range words.Runs(task) {
		word := words.Fold(run)
		if stem := words.Stem(word); !covered[stem] && !words.IsStop(word) && len(word) > 2 && !slices.Contains(labels, word) {
			labels, covered[stem] = append(labels, word), true
		}
	}
	return labels[:min(len(labels), most)]
}

// WordsFor gives the task's own words for some of its terms, which are stems.
func WordsFor(task string, terms []string) (found []string) {
	for run := range words.Runs(task) {
		if slices.ContainsFunc(words.OfRun(run), func(term string) bool { return slices.Contains(terms, term) }) && !slices.Contains(found, run) {
			found = append(found, run)
		}
	}
	return found
}

// Complexity is "simple", "medium" or "complex", by how many things a task asks for and how much it says.
func Complexity(task string) string {
	switch parts, terms := len(words.Clauses(task)), len(words.Terms(task)); {
	case parts >= 3 || terms > 20:
		return "complex"
	case parts == 2 || terms >= 5:
		return "medium"
	}
	return "simple"
}
