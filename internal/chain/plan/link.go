package plan

import (
	"slices"
	"strings"

	"toolcrib/internal/chain/shape"
)

// link fills a parameter from an earlier step.
type link struct {
	source        *step
	output, param field
	// transform is what the source's result needs first, and filter is the jq
	// that then turns the output into the parameter's type.
	transform, filter string
	// loops says that the step runs for each element of the list that the output is in.
	loops bool
	sure  bool
	// fit is what the types add to the evidence, or take from it.
	fit, worth float64
}

// tableFilter does the work of sqlite->2d for rows inside a larger value.
const tableFilter = `(.[0] // {} | keys) as $columns | [$columns] + map([.[$columns[]]])`

// connect gives the link from an output to a parameter, or nil if their shapes cannot be made to meet.
func connect(source *step, output field, target *step, param field, sure bool) *link {
	l := &link{source: source, output: output, param: param, sure: sure}
	switch source.format {
	case shape.Python:
		l.transform = "json->object"
	case shape.CSV:
		l.transform = "csv->2d"
	}
	if output.listAt() >= 0 {
		// Which element is meant is a guess, and none is made for a tool that destroys.
		if l.loops = target.clause.has("each every all"); !l.loops && target.Destructive {
			return nil
		}
	}
	if !l.convert(target.clause) {
		return nil
	}
	return l
}

func (l *link) convert(said clause) bool {
	from, to, whole := l.output.Param, l.param.Param, len(l.output.keys) == 0
	numeric := from.Is("number") || from.Is("integer")
	container := from.Is("array") || from.Is("object")
	records := from.Is("array") && from.Item().Is("object")
	wantsCSV := to.Is("string") && (strings.Contains(strings.ToLower(said.text+to.Name+to.Description), "csv"))
	switch {
	case whole && l.source.format == shape.CSV && to.Is("string"):
		l.transform = ""
	case isTable(to) && whole && (records || !l.source.described):
		// This also lets through what is a table already.
		l.transform, l.fit = "sqlite->2d", tableFit
	case isTable(to) && records:
		l.filter, l.fit = tableFilter, tableFit
	case isTable(to):
		l.fit = tableFit
		return isTable(from) || whole && l.unwrapsText()
	case wantsCSV && isTable(from) && whole && l.transform == "":
		l.transform, l.fit = "2d->csv:safe", tableFit
	case wantsCSV && (isTable(from) || records):
		if l.filter, l.fit = `map(@csv) | join("\n")`, tableFit; records {
			l.filter = tableFilter + " | " + l.filter
		}
	case len(to.Types) == 0:
	case len(from.Types) == 0:
		// Text that happens to be JSON arrives parsed.
		if to.Is("string") && !l.source.described {
			l.filter = "tostring"
		}
		return !to.Is("boolean")
	case slices.ContainsFunc(from.Types, to.Is) || numeric && (to.Is("number") || to.Is("integer")):
		return !from.Is("array") || itemsAgree(from.Item().Types, to.Item().Types) || l.stringifyItems()
	case from.Is("boolean") || to.Is("boolean"):
		return false
	case to.Is("string"):
		if l.filter, l.fit = "tostring", -conversionDoubt; container {
			l.fit -= conversionDoubt
		}
	case to.Is("array") && !from.Is("array"):
		l.filter, l.fit = "[.]", -conversionDoubt
		if item := to.Item(); item.Is("string") && !from.Is("string") {
			l.filter = "[tostring]"
		} else if (item.Is("number") || item.Is("integer")) && from.Is("string") {
			l.filter = "[tonumber]"
		} else if !itemsAgree(from.Types, item.Types) {
			return false
		}
	case from.Is("string") && !to.Is("object"):
		l.filter, l.fit = "tonumber", -3*conversionDoubt
	default:
		return false
	}
	return true
}

func itemsAgree(from, to []string) bool {
	return len(from) == 0 || len(to) == 0 || slices.ContainsFunc(from, func(kind string) bool {
		return slices.Contains(to, kind) || kind == "integer" && slices.Contains(to, "number")
	})
}

func (l *link) stringifyItems() bool {
	l.filter, l.fit = "map(tostring)", -conversionDoubt
	return l.param.Item().Is("string")
}

// unwrapsText reads rows from a Python tool that returns text, whose schema says only {"result": string}.
func (l *link) unwrapsText() bool {
	outputs := l.source.outputs
	l.transform = "sqlite->2d"
	return len(outputs) == 2 && outputs[1].Name == "result" && outputs[1].Is("string")
}

// list gives the keys of the list that the link loops over.
func (l *link) list() []any { return l.output.keys[:l.output.listAt()] }

// apply binds the parameter, unless it is bound or the link is at odds with
// others: a step has one transform and one loop.
func (l *link) apply(s *step) {
	if s.links[l.param.Name] != nil || l.source.read && l.source.transform != l.transform {
		return
	}
	if loop := s.loop(); l.loops && loop != nil && (loop.source != l.source || !slices.Equal(loop.list(), l.list())) {
		return
	}
	s.links[l.param.Name], l.source.transform, l.source.read = l, l.transform, true
}

// loop gives a link by which the step runs for each element of a list, or nil.
func (s *step) loop() *link {
	for _, param := range s.params {
		if l := s.links[param.Name]; l != nil && l.loops {
			return l
		}
	}
	return nil
}
