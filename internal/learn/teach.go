// Package learn turns the outcomes of calls into better rankings. It keeps, for
// each entry, moving averages of success and a bounded sample of its tasks, so
// that neither start-up nor search slows down as the call log grows.
package learn

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

const (
	// pace is the weight of the newest outcome in a moving average.
	pace = 0.3
	// An entry keeps its newest lessons, and an even sample of the older ones.
	recentLessons, sampledLessons = 16, 64
	// MaxTaskBytes is how much of a task's text is kept.
	MaxTaskBytes = 500
)

// Teach is the store.Teacher.
func Teach(m *store.Memory, calls []store.Call) {
	places := make(map[uint64]int, len(m.Lessons))
	for i, lesson := range m.Lessons {
		places[taskKey(lesson.Task)] = i
	}
	for _, call := range calls {
		outcome := -1.0
		if call.Outcome == catalog.OK {
			outcome = 1
		}
		m.Overall += pace * (outcome - m.Overall)
		if call.At.After(m.LastAt) {
			m.LastAt = call.At
		}
		// A server that is down fails every task alike.
		aboutTask := call.Task != "" && call.Outcome != catalog.Unavailable
		if outcome > 0 || !aboutTask {
			m.Health += pace * (outcome - m.Health)
		}
		if !aboutTask {
			continue
		}
		key := taskKey(call.Task)
		at, known := places[key]
		if !known {
			at, places[key] = len(m.Lessons), len(m.Lessons)
			m.Lessons = append(m.Lessons, store.Lesson{Task: call.Task})
		}
		lesson := &m.Lessons[at]
		if !known && outcome > 0 {
			m.Tasks++
		}
		lesson.Standing += pace * (float32(outcome) - lesson.Standing)
		lesson.At = max(lesson.At, call.At.UnixMilli())
	}
	m.Lessons = thinned(m.Lessons)
}

// taskKey is equal for tasks that differ only in case and spacing, so that a
// report counts as one task however often it is sent.
func taskKey(task string) uint64 {
	hash := fnv.New64a()
	for word := range strings.FieldsSeq(strings.ToLower(task)) {
		hash.Write([]byte(word + " "))
	}
	// FNV's high bits, by which lessons are sampled, barely depend on a text's end.
	sum := hash.Sum64()
	return (sum ^ sum>>32) * 0x9E3779B97F4A7C15
}

// thinned gives the lessons to keep, oldest first. Keeping the lowest keys is a
// uniform sample of the tasks, whatever their order.
func thinned(lessons []store.Lesson) []store.Lesson {
	slices.SortStableFunc(lessons, func(a, b store.Lesson) int { return cmp.Compare(a.At, b.At) })
	older := len(lessons) - recentLessons
	if older <= sampledLessons {
		return lessons
	}
	keys := make([]uint64, older)
	for i := range keys {
		keys[i] = taskKey(lessons[i].Task)
	}
	highestKept := slices.Sorted(slices.Values(keys))[sampledLessons-1]
	var kept []store.Lesson
	for i, lesson := range lessons {
		if i >= older || keys[i] <= highestKept {
			kept = append(kept, lesson)
		}
	}
	return kept
}
