package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// finding makes a contestant that gives each turn's query to toolcrib.
func (l *lab) finding(s session) contestant {
	return func(turn int) (time.Duration, error) { return s.find(l.queries[turn]) }
}

// startChroma gives ChromaDB with the catalog's descriptions in it.
func (l *lab) startChroma() (driver, error) {
	chroma, err := l.startDriver("chroma.py")
	if err == nil {
		_, err = chroma.do("hold", l.descriptions()...)
	}
	return chroma, err
}

func measureSearch(l *lab) error {
	h, err := l.indexedHome(len(l.tools))
	if err != nil {
		return err
	}
	ours, err := h.serve()
	if err != nil {
		return err
	}
	chroma, err := l.startChroma()
	if err != nil {
		return err
	}
	contestants := []contestant{l.finding(ours), l.asking(chroma, "query"), l.asking(chroma, "query padded")}
	if l.mcpproxy != "" {
		proxy, err := l.startMCPProxy(h, l.tools[len(l.tools)-1].Name)
		if err != nil {
			return err
		}
		contestants = append(contestants, func(turn int) (time.Duration, error) {
			_, took, err := proxy.call("retrieve_tools", object{"query": l.queries[turn], "limit": 8})
			return took, err
		})
	}
	took, err := l.manyTurns().run(contestants...)
	if err != nil {
		return err
	}
	const what = "`find_tools` over stdio"
	median := milliseconds(took[0].median())
	l.report.beside(what, median, "ChromaDB in process, padding off", milliseconds(took[1].median()), 0.5)
	l.report.beside(what, median, "ChromaDB in process, as shipped", milliseconds(took[2].median()), 0.5)
	if l.mcpproxy != "" {
		l.report.beside(what, median, mcpproxyName, milliseconds(took[3].median()), noTarget)
	}
	return nil
}

// measureStart times new processes, from their start to an answer.
func measureStart(l *lab) error {
	h, err := l.indexedHome(len(l.tools))
	if err != nil {
		return err
	}
	chroma, err := l.startChroma()
	if err != nil {
		return err
	}
	chroma.stop()
	startsBefore, err := l.upstreamStarts()
	if err != nil {
		return err
	}
	ours := func(ask func(s session, turn int) error) contestant {
		return func(turn int) (time.Duration, error) {
			start := time.Now()
			s, err := h.serve()
			if err != nil {
				return 0, err
			}
			defer s.stop()
			err = ask(s, turn)
			return time.Since(start), err
		}
	}
	took, err := contest{warmUps: 1, turns: 15, stint: 1}.run(
		ours(func(s session, _ int) error { return s.listTools() }),
		ours(func(s session, turn int) error {
			_, err := s.find(l.queries[turn])
			return err
		}),
		func(int) (time.Duration, error) {
			start := time.Now()
			chroma, err := l.startDriver("chroma.py")
			if err != nil {
				return 0, err
			}
			defer chroma.stop()
			_, err = chroma.do("query by vector")
			return time.Since(start), err
		})
	if err != nil {
		return err
	}
	starts, err := l.upstreamStarts()
	l.report.alone("New process to `tools/list`", milliseconds(took[0].median()), 100)
	l.report.beside("New process to its first semantic answer", milliseconds(took[1].median()),
		"ChromaDB to its first query, with no model", milliseconds(took[2].median()), 0.2)
	l.report.alone("Upstreams that those processes started", quantity{value: float64(starts - startsBefore)}, 0)
	return err
}

// measureBusy searches while a new server's tools, as many again, are indexed.
func measureBusy(l *lab) error {
	h, err := l.indexedHome(len(l.tools))
	if err != nil {
		return err
	}
	s, err := h.serve()
	if err != nil {
		return err
	}
	// With a rest before each search, as below. Without one, indexing would get little time.
	idle, err := contest{warmUps: 1, turns: 100, stint: 1}.run(func(turn int) (time.Duration, error) {
		return s.find(l.queries[turn%len(l.queries)])
	})
	if err != nil {
		return err
	}
	if err := h.offer(serverName(1), l.tools); err != nil {
		return err
	}
	var busy times
	start := time.Now()
	for began := false; ; {
		time.Sleep(rest)
		took, err := s.find(l.queries[len(l.queries)-1-len(busy)%len(l.queries)])
		indexing := errors.Is(err, errNotIndexed)
		if err != nil && !indexing {
			return err
		}
		if began && !indexing {
			break
		}
		if began = indexing; !began && time.Since(start) > 10*time.Second {
			return errors.New("no search met the indexing: the catalog is too small")
		}
		busy = append(busy, took)
	}
	slices.Sort(busy)
	l.report.beside(fmt.Sprintf("A search while %d more tools are indexed", len(l.tools)), milliseconds(busy.median()),
		"while idle", milliseconds(idle[0].median()), noTarget)
	l.report.beside("The longest of those searches", seconds(busy[len(busy)-1]), "the indexing", seconds(time.Since(start)), noTarget)
	return nil
}
