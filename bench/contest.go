package main

import (
	"slices"
	"time"
)

// A contestant does one turn's work, and says how long it took.
type contestant func(turn int) (time.Duration, error)

// times are one contestant's turns, sorted.
type times []time.Duration

func (t times) median() time.Duration { return t[len(t)/2] }

// contest says how contestants take turns, so that a machine's drifting speed hits all alike.
type contest struct {
	warmUps, turns int
	// stint is how many turns one contestant has before the next.
	stint int
}

// rest lets a contestant's threads stop spinning, so that the next has every core.
const rest = 60 * time.Millisecond

// manyTurns is the contest for work that takes milliseconds.
func (l *lab) manyTurns() contest { return contest{warmUps: warmUps, turns: l.searches, stint: 25} }

func (c contest) run(contestants ...contestant) ([]times, error) {
	all, end := make([]times, len(contestants)), c.warmUps+c.turns
	for first := 0; first < end; first += c.stint {
		for i, work := range contestants {
			time.Sleep(rest)
			for turn := first; turn < min(first+c.stint, end); turn++ {
				took, err := work(turn)
				if err != nil {
					return nil, err
				}
				if turn >= c.warmUps {
					all[i] = append(all[i], took)
				}
			}
		}
	}
	for _, t := range all {
		slices.Sort(t)
	}
	return all, nil
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}
