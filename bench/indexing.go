package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"toolcrib/internal/embed"
)

const onnxRuntime = "ONNX Runtime, int8"

func (l *lab) descriptions() []string {
	texts := make([]string, len(l.tools))
	for i, tool := range l.tools {
		texts[i] = tool.Description
	}
	return texts
}

// measureEncoder compares the two encoders alone, from text to unit vector.
func measureEncoder(l *lab) error {
	encoder, err := embed.Open(l.ctx, embed.Options{Dir: l.models})
	if err != nil {
		return err
	}
	defer encoder.Close()
	ours := func(texts ...string) (time.Duration, error) {
		return timed(func() error {
			_, err := encoder.Embed(l.ctx, texts)
			return err
		})
	}
	peer, err := l.startDriver("onnx_int8.py")
	if err != nil {
		return err
	}
	took, err := l.manyTurns().run(func(turn int) (time.Duration, error) { return ours(l.queries[turn]) }, l.asking(peer, "embed"))
	if err != nil {
		return err
	}
	l.report.beside("Embed one query", milliseconds(took[0].median()), onnxRuntime, milliseconds(took[1].median()), 1)

	texts := l.descriptions()
	took, err = contest{turns: 5, stint: 1}.run(
		func(int) (time.Duration, error) { return ours(texts...) },
		func(int) (time.Duration, error) { return peer.do("embed", texts...) })
	if err != nil {
		return err
	}
	l.report.beside("Embed every description", seconds(took[0].median()), onnxRuntime, seconds(took[1].median()), 1)
	return nil
}

// measureSync holds the whole command, in an empty home, against the peer's
// embedding of the same texts.
func measureSync(l *lab) error {
	watched, endpoint, err := l.watchedHome()
	if err != nil {
		return err
	}
	texts, err := endpoint.textsOfSync(watched)
	if err != nil {
		return err
	}
	peer, err := l.startDriver("onnx_int8.py")
	if err != nil {
		return err
	}
	took, err := contest{turns: 3, stint: 1}.run(
		func(turn int) (time.Duration, error) {
			h, err := l.newHome(l.scratch, fmt.Sprint("empty-", turn))
			if err == nil {
				err = h.offer(serverName(0), l.tools)
			}
			if err != nil {
				return 0, err
			}
			return timed(h.sync)
		},
		func(int) (time.Duration, error) { return peer.do("embed", texts...) })
	if err != nil {
		return err
	}
	l.report.beside("First `sync`: list, embed and store the catalog", seconds(took[0].median()),
		onnxRuntime+", only embedding the same texts", seconds(took[1].median()), 1)
	return nil
}

// measureChange counts the texts that are embedded when one description changes.
func measureChange(l *lab) error {
	h, endpoint, err := l.watchedHome()
	if err != nil {
		return err
	}
	first, err := endpoint.textsOfSync(h)
	if err != nil {
		return err
	}
	tools := slices.Clone(l.tools)
	tools[len(tools)/2].Description = "Sharpens a chisel."
	if err := h.offer(serverName(0), tools); err != nil {
		return err
	}
	again, err := endpoint.textsOfSync(h)
	if err != nil {
		return err
	}
	if len(again) == 0 {
		return errors.New("the changed tool was not embedded")
	}
	l.report.beside("Texts embedded when one tool changes", quantity{value: float64(len(again))},
		"each tool at the first `sync`", quantity{value: math.Round(float64(len(first)) / float64(len(tools)))}, 1)
	return nil
}
