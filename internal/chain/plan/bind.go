package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/schema"
	"toolcrib/internal/search/words"
)

// bind fills parameters from earlier steps wherever
// the names, the schemas and the task's wording agree well enough.
func (p *Planner) bind(ctx context.Context, steps []*step) {
	likeness := p.likeness(ctx, steps)
	for at, s := range steps {
		var options []*link
		for back, source := range slices.Backward(steps[:at]) {
			for _, param := range s.params {
				for _, output := range source.outputs {
					pair := pairing{source, s, output, param, at - back, len(steps)}
					worth, sure := p.evidence(pair, likeness)
					if worth < leastEvidence-tableFit || !sure && pair.isGuess() {
						continue
					}
					if l := connect(source, output, s, param, sure); l != nil && worth+l.fit >= leastEvidence {
						l.worth = worth + l.fit
						options = append(options, l)
					}
				}
			}
		}
		slices.SortStableFunc(options, func(a, b *link) int { return cmp.Compare(b.worth, a.worth) })
		for _, l := range options {
			if !l.repeats(s) {
				l.apply(s)
			}
		}
	}
}

// repeats reports whether a link adds nothing to those of the step: a source
// gives one value, unless the names or the task show that it gives more.
func (l *link) repeats(s *step) bool {
	for _, other := range s.links {
		if other.source != l.source {
			continue
		}
		named := l.sure && !l.source.takes(l.output) || s.clause.has("both") || len(l.output.terms) > 0 && s.clause.coverage(l.output.terms) == 1
		if !named || slices.Equal(other.output.keys, l.output.keys) {
			return true
		}
	}
	return false
}

// pairing is an output that might fill a parameter.
type pairing struct {
	source, target *step
	output, param  field
	// distance is 1 for neighbours.
	distance, steps int
}

// isPayload reports whether the parameter is where a tool takes the data that
// it works on, as against what it works on it with, or where.
func (c pairing) isPayload() bool {
	terms := c.param.terms
	return len(terms) > 0 && oneOf(terms[len(terms)-1], "text messag content bodi data row valu record item amount number num sentenc queri keyword input csv html markdown json prompt") &&
		(len(terms) == 1 || !oneOf(terms[len(terms)-1], "number num"))
}

// isGuess reports whether a pairing should not be made on wording alone.
func (c pairing) isGuess() bool {
	_, same := sameThing(c.output, c.param)
	takesData := c.isPayload() || isTable(c.param.Param)
	if len(c.output.keys) == 0 {
		// What a tool says after it changed something is a report, and no data.
		reports := !c.source.described && (c.source.Destructive ||
			slices.ContainsFunc(c.source.terms, func(term string) bool {
				return oneOf(term, "creat write updat delet remov add set send move save insert")
			}))
		return reports || !takesData && !c.param.Is("array") && !c.param.Is("object")
	}
	return c.target.Destructive && !takesData || !c.target.finds() && isSetting(c.param) && !same
}

// evidence weighs a pairing. sure says that a name or the graph vouches for it.
func (p *Planner) evidence(c pairing, likeness func(a, b field) float64) (worth float64, sure bool) {
	said, terms := c.target.clause, c.output.terms
	if len(c.output.keys) == 0 {
		terms = c.source.terms[min(1, len(c.source.terms)):]
		if c.output.Is("object") && !c.param.Is("object") && len(c.source.outputs) > 1 {
			worth -= wholeDoubt
		}
	}
	add := func(weight float64, holds bool) {
		if holds {
			worth += weight
		}
	}
	_, same := sameThing(c.output, c.param)
	edge, flows := p.edge(c.source.tool, c.target.tool, catalog.OutputsTo)
	onEdge := flows && edge.Param == c.param.Name && strings.ReplaceAll(edge.Field, "[]", "[0]") == strings.TrimPrefix((&jq.Path{Keys: c.output.keys}).String(), ".")
	siblings := c.source.Server == c.target.Server
	sure = onEdge || same && siblings && c.target.needs(c.param) && !c.param.counts() && (c.param.identifies() || c.source.sharesRecord(c.target.tool))
	// The target's own name is in its clause anyway, and says nothing of the source.
	foreign := func(terms []string) []string {
		return slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return slices.Contains(c.target.terms, term) || words.IsStop(term) })
	}
	mention := max(said.coverage(foreign(terms)), subjectShare*said.coverage(foreign(c.source.terms[min(1, len(c.source.terms)):])))
	if said.supplies(foreign(terms)) {
		mention = 0
	}
	worth += mentionWeight*mention + nameWeight*overlap(c.output.terms, c.param.terms) + likenessWeight*likeness(c.output, c.param)
	add(sureWeight, sure)
	add(knownWeight, p.known(c.source.tool, c.target.tool))
	add(referenceWeight, c.distance == 1 && said.refersBack())
	add(equatedWeight, said.equates(c.param.terms, terms))
	add(payloadWeight, c.isPayload())
	add(firstWeight, c.param.Name == c.target.params[0].Name)
	add(pairWeight, c.steps == 2)
	add(-optionalDoubt, !c.target.needs(c.param))
	add(-suppliedDoubt, said.supplies(c.param.terms))
	add(-settingDoubt, !same && (len(c.param.Enum) > 0 || isSetting(c.param)))
	add(-echoDoubt, c.source.takes(c.output))
	add(-countDoubt, same && c.param.counts())
	return worth - depthDoubt*float64(len(c.output.keys)) - distanceDoubt*float64(c.distance), sure
}

// isSetting reports whether a parameter says where, when or how, which another
// tool's result rarely settles unless it has that very name.
func isSetting(param field) bool {
	return param.identifies() || len(param.terms) > 0 &&
		oneOf(param.terms[len(param.terms)-1], "path file filenam filepath dir directori folder sheet at date languag format rate percentag key token cursor page limit offset from to")
}

// likeness compares fields by their names and descriptions: by meaning if there
// is a model, else by their words.
func (p *Planner) likeness(ctx context.Context, steps []*step) func(a, b field) float64 {
	text := func(f field) string { return words.Spaced(f.Name) + ": " + catalog.Clip(f.Description, 100) }
	var texts []string
	for at, s := range steps {
		var fields []field
		if at > 0 {
			fields = s.params
		}
		if at < len(steps)-1 {
			fields = slices.Concat(fields, s.outputs[1:])
		}
		for _, f := range fields {
			texts = append(texts, text(f))
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	var vectors [][]float32
	if len(texts) > 0 {
		vectors = p.Embed(ctx, texts)
	}
	return func(a, b field) float64 {
		i, foundA := slices.BinarySearch(texts, text(a))
		j, foundB := slices.BinarySearch(texts, text(b))
		if !foundA || !foundB {
			return usualLikeness
		} else if vectors == nil {
			return usualLikeness + (1-usualLikeness)*overlap(words.Terms(texts[i]), words.Terms(texts[j]))
		}
		var cosine float32
		for k, x := range vectors[i] {
			cosine += x * vectors[j][k]
		}
		return float64(cosine)
	}
}

func isTable(p schema.Param) bool { return p.Is("array") && p.Item().Is("array") }
