package learn

import (
	"math"

	"toolcrib/internal/search"
)

// Confidence is the chance that an entry is a right one for the task: the best
// of its chances with the whole task and with each part of it.
func Confidence(ranking *search.Ranking, name string) float64 {
	var best float64
	for _, intent := range append([]*search.Intent{ranking.Whole}, ranking.Parts...) {
		if score, lead, ok := standingIn(intent, name); ok {
			best = max(best, calibrated(score, lead, ranking.Semantic))
		}
	}
	return best
}

// standingIn gives an entry's score, and by how much it leads all the others together.
func standingIn(intent *search.Intent, name string) (score, lead float64, ok bool) {
	const temperature, nothingFits = 0.06, 0.15
	others := math.Exp(nothingFits / temperature)
	for _, match := range intent.Matches {
		if match.Entry.Name == name {
			score, ok = float64(match.Score), true
		} else {
			others += math.Exp(float64(match.Score) / temperature)
		}
	}
	return score, score - temperature*math.Log(others), ok
}

// calibrated is a logistic regression; docs/learning.md has the method.
func calibrated(score, lead float64, semantic bool) float64 {
	score, lead = min(score, 1), min(lead, 0.5)
	logOdds := -1.7 + 5.25*score + 8.25*lead
	if !semantic {
		logOdds = -3.5 + 9.25*score + 6.75*lead
	}
	return 1 / (1 + math.Exp(-logOdds))
}
