package learn

import (
	"math"
	"time"

	"toolcrib/internal/embed"
)

// evidence is what an entry's history says about one intent.
type evidence struct {
	summary
	digest *digest
	// score is the entry's score before learning.
	score float32
	// central is the cosine with the centre of the tasks that it served, and
	// nearest a soft maximum of the cosines with each of them.
	central, nearest float32
	// wording, from 0 to 1, is how well those tasks' words tell it from its rivals.
	wording float32
	// atSimilar is its moving average of success at tasks like this one, from -1 to 1.
	atSimilar float32
}

const (
	// softness is how far below the nearest task another still adds to nearest.
	softness = 0.05
	// Tasks are of one kind from the first cosine on, and fully so from the second.
	akinFrom, akinAt = 0.45, 0.8
	// failureHalfLife lets a tool that nobody calls any more get another chance.
	failureHalfLife = 14 * 24 * time.Hour
)

func (e *evidence) weigh(query []float32, now time.Time) {
	d := e.digest
	if d.width() != len(query) {
		return
	}
	cosines := make([]float32, len(d.lessons))
	embed.Scores(cosines, query, d.vectors, d.scales)
	var mass float64
	for i, lesson := range d.lessons {
		outcome := float32(1)
		if lesson.standing > 0 {
			mass += math.Exp(float64(cosines[i]) / softness)
		} else {
			outcome = -faded(time.UnixMilli(lesson.at), now)
		}
		if kinship := min(1, (cosines[i]-akinFrom)/(akinAt-akinFrom)); kinship > 0 {
			e.atSimilar += kinship * max(lesson.standing, -lesson.standing) * (outcome - e.atSimilar)
		}
	}
	if mass > 0 {
		e.nearest = float32(math.Log(mass) * softness)
	}
}

// faded is the share of a failure that still counts. It counts in full for a week.
func faded(at, now time.Time) float32 {
	return float32(min(1, math.Exp2(0.5-float64(now.Sub(at))/float64(failureHalfLife))))
}

// weighWording is BM25 over each rival's past tasks. A word counts by how few
// of the rivals have it, which is what tells them apart.
func weighWording(rivals []*evidence, terms []uint32) {
	const saturation, lengthShare, doubt = 1.2, 0.75, 4
	var meanLength, best float32
	for _, e := range rivals {
		meanLength += float32(len(e.digest.terms)) / float32(len(rivals))
	}
	counts := make([]float32, len(rivals))
	for _, term := range terms {
		holders := 0
		for i, e := range rivals {
			if counts[i] = float32(e.digest.tasksWith(term)); counts[i] > 0 {
				holders++
			}
		}
		rarity := float32(math.Log(1 + (mostRivals-float64(holders)+0.5)/(float64(holders)+0.5)))
		for i, e := range rivals {
			length := 1 - lengthShare + lengthShare*float32(len(e.digest.terms))/max(meanLength, 1)
			e.wording += rarity * counts[i] * (saturation + 1) / (counts[i] + saturation*length)
			best = max(best, e.wording)
		}
	}
	for _, e := range rivals {
		e.wording /= best + doubt
	}
}

// fit is the log odds that the entry is the right one, in units of score. With
// no history it is the score itself; as tasks gather they take over from the
// description. An entry that served many and varied tasks is likelier to serve
// the next. The weights are a logistic regression's; docs/learning.md has the method.
func (e *evidence) fit() float32 {
	served := float32(e.served)
	some, many := served/(served+2), served/(served+20)
	return (1-many)*e.score +
		some*(1.15*e.central-1.28) +
		many*(0.84*e.nearest-0.9*e.central+0.37*e.wording-0.34) + 0.05*e.wording +
		0.085*float32(math.Log(float64(min(max(e.tasks, 1), 1000)))) + 0.57*e.breadth
}

// promotion is what lets an entry pass one that has no history. Only a past
// task that is very near earns it, or the untried would be buried.
func (e *evidence) promotion() float32 {
	const near, nearlySame = 0.58, 0.85
	if e.atSimilar < 0 {
		return 0
	}
	return max(0, (e.central+e.nearest)/2-near) + 2*max(0, min(1, e.nearest)-nearlySame)
}
