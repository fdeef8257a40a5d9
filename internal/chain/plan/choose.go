package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"toolcrib/internal/catalog"
)

// draft is a choice of tools for the clauses so far.
type draft struct {
	// picks has a tool for each clause, or nil for one that asks for none.
	picks []*tool
	worth float64
}

// choose picks the tools that fit their clauses and each other. Clauses that
// were given as steps get a tool each, wherever one fits at all.
func (p *Planner) choose(ctx context.Context, task string, clauses []clause, given bool) (steps []*step, notes []string, err error) {
	candidates, err := p.candidates(ctx, task, clauses)
	if err != nil {
		return nil, nil, err
	}
	drafts := []draft{{}}
	for i, matches := range candidates {
		var next []draft
		for _, d := range drafts {
			if !given || len(matches) == 0 {
				next = append(next, draft{append(slices.Clip(d.picks), nil), d.worth})
			}
			for _, match := range matches {
				t := p.toolOf(match.Entry)
				next = append(next, draft{append(slices.Clip(d.picks), t), d.worth + p.worth(d, t, clauses[i], match.Score, given)})
			}
		}
		slices.SortStableFunc(next, func(a, b draft) int { return cmp.Compare(b.worth, a.worth) })
		drafts = next[:min(len(next), draftsKept)]
	}
	// A plan of one doubtful step helps more than none.
	best := drafts[max(0, slices.IndexFunc(drafts, func(d draft) bool { return cmp.Or(d.picks...) != nil }))]
	for i, t := range best.picks {
		earlier := slices.IndexFunc(steps, func(s *step) bool { return s.tool == t })
		switch {
		case t == nil:
			notes = append(notes, fmt.Sprintf("No step was planned for %q.", catalog.Clip(clauses[i].text, 120)))
		case earlier >= 0 && !given:
			steps[earlier].clause = steps[earlier].clause.join(clauses[i])
		default:
			steps = append(steps, &step{tool: t, clause: clauses[i], links: map[string]*link{}})
		}
	}
	return steps, notes, nil
}

// worth is what a tool adds to a draft, for a clause that it fits by score.
func (p *Planner) worth(d draft, t *tool, c clause, score float64, given bool) float64 {
	if c.action == "" && !given {
		score -= statementDoubt
	}
	if slices.Contains(d.picks, t) {
		if given {
			return score - fairFit - repeatDoubt
		}
		return (score - fairFit) * repeatShare
	}
	bonus := 0.0
	for _, earlier := range d.picks {
		if earlier != nil && (p.feeds(earlier, t) || p.feeds(t, earlier)) {
			bonus = feedBonus
		} else if earlier != nil && earlier.Server == t.Server {
			bonus = max(bonus, serverBonus)
		}
	}
	if slices.ContainsFunc(d.picks, func(earlier *tool) bool { return earlier != nil && !p.feeds(earlier, t) && echoes(t, earlier, c) }) {
		bonus -= echoedDoubt
	}
	return score - fairFit + bonus
}

// echoes reports whether a tool fits a clause only by words that name an earlier
// tool too, as generate_invoice fits "encrypt the invoice" after create_invoice.
func echoes(t, earlier *tool, c clause) bool {
	shared, own := false, false
	for _, term := range t.terms {
		if said := c.coverage([]string{term}) > 0; said && slices.Contains(earlier.terms, term) {
			shared = shared || term != c.action
		} else if said {
			own = true
		}
	}
	return shared && !own
}

// candidates gives each clause's likeliest tools, by the clause and by its head.
func (p *Planner) candidates(ctx context.Context, task string, clauses []clause) ([][]Match, error) {
	texts, heads := make([]string, len(clauses)), make([]string, len(clauses))
	for i, c := range clauses {
		texts[i], heads[i] = c.text, c.head()
	}
	byText, err := p.Rank(ctx, task, texts)
	if err != nil {
		return nil, err
	}
	byHead, err := p.Rank(ctx, task, heads)
	if err != nil {
		return nil, err
	}
	for i, matches := range byText {
		matches = matches[:min(len(matches), 3*candidatesKept)]
		for j, match := range matches {
			ofHead := 0.0
			if at := slices.IndexFunc(byHead[i], func(m Match) bool { return m.Entry == match.Entry }); at >= 0 {
				ofHead = byHead[i][at].Score
			}
			matches[j].Score += headShare*(ofHead-match.Score) + agreement(clauses[i].action, p.toolOf(match.Entry))
			if match.Entry.Kind == catalog.KindRegistered {
				matches[j].Score -= idleDoubt
			}
		}
		slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
		matches = slices.DeleteFunc(matches, func(m Match) bool { return m.Score < leastFit })
		byText[i] = matches[:min(len(matches), candidatesKept)]
	}
	return byText, nil
}

// order moves a step before those that depend on it, and otherwise keeps the task's order.
func (p *Planner) order(steps []*step) []*step {
	var ordered []*step
	for len(steps) > 0 {
		waits := func(s *step) bool {
			return slices.ContainsFunc(steps, func(other *step) bool { return other.tool != s.tool && p.mustPrecede(other.tool, s.tool) })
		}
		// In a cycle every step waits, and the first goes.
		next := max(0, slices.IndexFunc(steps, func(s *step) bool { return !waits(s) }))
		ordered = append(ordered, steps[next])
		steps = slices.Delete(steps, next, next+1)
	}
	return ordered
}
