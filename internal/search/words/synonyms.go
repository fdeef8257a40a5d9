package words

import (
	"strings"
	"sync"
)

// synonymGroups are words that people and tool authors use for the same thing.
// The list is about tools in general, and names no product or subject.
const synonymGroups = `folder directory dir
delete remove erase
create make generate
edit modify update change
search find lookup locate
get fetch retrieve
list enumerate
show display view
write save store
run execute
start launch
stop kill terminate
move rename
copy duplicate clone
merge combine
convert transform
calculate compute
check verify validate
summary summarize summarise
analyze analyse analysis
image picture photo
chart plot graph
spreadsheet excel workbook
slide presentation powerpoint deck
website webpage site
url link
email mail
repo repository
doc documentation
config configuration settings
info information details
db database
app application
login signin authenticate
remember recall memory
buy purchase
movie film
price cost
latest recent newest`

// Synonyms gives the terms that may stand for a term, itself among them, or nil.
func Synonyms(term string) []string { return synonyms()[term] }

var synonyms = sync.OnceValue(func() map[string][]string {
	groups := map[string][]string{}
	for line := range strings.Lines(synonymGroups) {
		group := Terms(line)
		for _, term := range group {
			groups[term] = group
		}
	}
	return groups
})
