package eval

import (
	"context"
	"fmt"
	"slices"
)

// Band is the top recommendations whose confidence lies in one fifth of the range.
type Band struct {
	Queries int `json:"queries"`
	// Claimed is their mean confidence, and Right the share that were relevant.
	Claimed float64 `json:"claimed"`
	Right   float64 `json:"right"`
}

func (b Band) figure() Figure {
	return Figure{fmt.Sprintf("right at %.2f (n=%d)", b.Claimed, b.Queries), b.Right}
}

func (t *trial) scoreConfidence(ctx context.Context, report *Report) error {
	if !t.Confidence {
		return nil
	}
	bands := make([]Band, 6)
	for _, q := range t.queries {
		advice, err := t.crib.Advise(ctx, agent, q.Query, 1)
		if err != nil {
			return err
		}
		for _, tip := range advice.Tips {
			right := 0.0
			if slices.Contains(t.named(q.Relevant), tip.Name) {
				right = 1
			}
			band := &bands[int(tip.Confidence*5+0.5)] // centred on 0, 0.2 and so on to 1
			band.Queries++
			band.Claimed += (tip.Confidence - band.Claimed) / float64(band.Queries)
			band.Right += (right - band.Right) / float64(band.Queries)
		}
	}
	report.Confidence = slices.DeleteFunc(bands, func(b Band) bool { return b.Queries == 0 })
	return nil
}
