package main

import (
	"fmt"
	"time"
)

// settleTime lets a new process finish what it does in the background.
const settleTime = 2 * time.Second

func measureMemory(l *lab) error {
	s, err := l.serveIndexed(len(l.tools))
	if err != nil {
		return err
	}
	if err := s.listTools(); err != nil {
		return err
	}
	time.Sleep(settleTime)
	before, err := s.resident()
	if err != nil {
		return err
	}
	for _, query := range l.queries[:l.searches] {
		if _, err := s.find(query); err != nil {
			return err
		}
	}
	after, err := s.resident()
	if err != nil {
		return err
	}
	l.report.alone("Resident memory before the first search", megabytes(before), 40)
	l.report.alone(fmt.Sprintf("Resident memory after %d searches", l.searches), megabytes(after), 100)
	return nil
}

func measureScale(l *lab) error {
	large, err := l.serveIndexed(l.large)
	if err != nil {
		return err
	}
	small, err := l.serveIndexed(len(l.tools))
	if err != nil {
		return err
	}
	first, err := large.find(l.queries[0])
	if err != nil {
		return err
	}
	took, err := l.manyTurns().run(l.finding(large), l.finding(small))
	if err != nil {
		return err
	}
	largeMemory, err := large.resident()
	if err != nil {
		return err
	}
	smallMemory, err := small.resident()
	if err != nil {
		return err
	}
	many, few := fmt.Sprint(l.large, " tools"), fmt.Sprint(len(l.tools), " tools")
	l.report.beside("`find_tools` on "+many, milliseconds(took[0].median()), few, milliseconds(took[1].median()), 2)
	l.report.beside("Resident memory after those", megabytes(largeMemory), few, megabytes(smallMemory), float64(l.large)/float64(len(l.tools)))
	l.report.alone("A process's first search on "+many+", one run", milliseconds(first), noTarget)
	return nil
}
