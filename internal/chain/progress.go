package chain

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// progress tells the client how far a run is, counted in steps. The client has
// one token for the whole run, and its number may only rise, so what the steps'
// own tools report is folded in.
type progress struct {
	client catalog.Peer
	wanted bool

	mu   sync.Mutex
	done []float64
}

func newProgress(c *chain) *progress {
	peer := c.call.Peer
	return &progress{client: peer, wanted: peer != nil && peer.WantsProgress(), done: make([]float64, len(c.steps))}
}

// report says that a fraction of a step is done.
func (p *progress) report(ctx context.Context, s *step, fraction float64, detail string) {
	if !p.wanted {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if fraction <= p.done[s.position] {
		return
	}
	p.done[s.position] = fraction
	sum := 0.0
	for _, part := range p.done {
		sum += part
	}
	p.client.Notify(ctx, wire.NotifyProgress, catalog.JSON(map[string]any{
		"progress": sum, "total": len(p.done), "message": strings.TrimSuffix(s.String()+": "+detail, ": "),
	}))
}

// peer is the way back to the client for a step's call.
func (p *progress) peer(s *step) catalog.Peer {
	if !p.wanted {
		return p.client
	}
	return stepPeer{p.client, p, s}
}

type stepPeer struct {
	catalog.Peer
	progress *progress
	step     *step
}

// WantsProgress is false in a loop, which counts its items instead.
func (p stepPeer) WantsProgress() bool { return p.step.forEach == nil }

// Notify passes on all but progress as it is.
func (p stepPeer) Notify(ctx context.Context, method string, params json.RawMessage) {
	if method != wire.NotifyProgress {
		p.Peer.Notify(ctx, method, params)
		return
	}
	fields := gjson.GetManyBytes(params, "progress", "total", "message")
	if done := fields[0].Num; p.WantsProgress() && done > 0 && done < 1e15 {
		p.progress.report(ctx, p.step, done/(max(done, fields[1].Num)+1), fields[2].Str)
	}
}

// Connection passes on which client this is, for routing a server's questions.
func (p stepPeer) Connection() any {
	if connected, ok := p.Peer.(interface{ Connection() any }); ok {
		return connected.Connection()
	}
	return nil
}

// Legacy passes on which generation of the protocol the client speaks.
func (p stepPeer) Legacy() bool {
	known, ok := p.Peer.(interface{ Legacy() bool })
	return ok && known.Legacy()
}
