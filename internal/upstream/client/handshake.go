package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/version"
	"toolcrib/internal/wire"
)

// Handshake is a way to open a session. The values are stored.
type Handshake string

// The handshakes. The empty one is not known yet.
const (
	Discover   Handshake = "discover"
	Initialize Handshake = "initialize"
	LegacySSE  Handshake = "sse"
)

// briefly is how long to wait for an answer that a server may never give.
const briefly = 2 * time.Second

const relayedCapabilities = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{"listChanged":true}}`

var clientInfo = sync.OnceValue(func() json.RawMessage {
	return catalog.JSON(map[string]string{"name": "toolcrib", "version": version.String()})
})

// Facts is what a server says about itself.
type Facts struct {
	// Version is the protocol revision in use.
	Version      string          `json:"protocolVersion"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Info         json.RawMessage `json:"serverInfo,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
}

func (f Facts) modern() bool { return f.Version == wire.Modern }

func (f Facts) capability(name string) wire.Object { return wire.AsObject(f.Capabilities).Object(name) }

func (f Facts) can(path string) bool { return gjson.GetBytes(f.Capabilities, path).Bool() }

// Connect starts or reaches a server, and finds the handshake that it
// understands. ctx covers only the connecting.
func Connect(ctx context.Context, opts Options) (*Session, error) {
	opts.Name = cmp.Or(opts.Name, "the server")
	if opts.Log == nil {
		opts.Log = func(string) {}
	}
	if opts.Stderr == nil {
		opts.Stderr = opts.Log
	}
	if opts.Notice == nil {
		opts.Notice = func(string, json.RawMessage) {}
	}
	var first error
	for _, handshake := range handshakes(opts) {
		if first != nil {
			opts.Log("[toolcrib] trying another handshake: " + string(handshake))
		}
		s, err := attempt(ctx, opts, handshake)
		if err == nil {
			return s, nil
		}
		// What a program says when greeted in the oldest way is its real trouble,
		// while a URL's later refusals only say that it is not that sort of server.
		if first == nil || opts.Server.URL == "" && handshake == Initialize || !mayBeWrongHandshake(err) {
			first = err
		}
		if ctx.Err() != nil || !mayBeWrongHandshake(err) {
			break
		}
	}
	return nil, first
}

// handshakes gives the ways to try, each on a new connection. Discover falls
// back to initialize by itself, unless the server does not survive it.
func handshakes(opts Options) []Handshake {
	order := []Handshake{Discover, Initialize}
	if opts.Server.URL != "" {
		order = append(order, LegacySSE)
	}
	known := opts.Handshake
	if known == "" && opts.Server.Type == "sse" {
		known = LegacySSE
	}
	if at := slices.Index(order, known); at > 0 {
		order = slices.Insert(slices.Delete(order, at, at+1), 0, known)
	}
	return order
}

func mayBeWrongHandshake(err error) bool {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return !refusal.NeedsLogin() && refusal.Status != http.StatusTooManyRequests
	}
	_, answered := errors.AsType[*catalog.RPCError](err)
	return answered || errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, errExited)
}

func attempt(ctx context.Context, opts Options, handshake Handshake) (*Session, error) {
	limit := startupTimeout(opts.Server)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeUp)
	defer cancel()
	s := newSession(opts)
	var err error
	switch {
	case opts.Server.URL == "":
		s.transport, err = startStdio(s)
	case handshake == LegacySSE:
		s.transport, err = openSSE(ctx, s)
	default:
		s.transport, err = newStreamable(s)
	}
	if err == nil {
		close(s.connected)
		if err = s.greet(ctx, handshake); err != nil {
			s.Close()
		}
	}
	if err == nil {
		s.listen(ctx)
		return s, nil
	}
	s.end(err)
	if _, answered := errors.AsType[*catalog.RPCError](err); answered {
		return nil, catalog.Errorf(catalog.Unavailable, "%s refused the handshake: %w", opts.Name, err)
	} else if errors.Is(err, errTimeUp) {
		return nil, catalog.Errorf(catalog.TimedOut, `%s did not answer within %v of starting (its "startupTimeout" setting)`, opts.Name, limit).
			WithHint(`If it is only slow to start, raise "startupTimeout" in its config.`)
	}
	return nil, err
}

func (s *Session) greet(ctx context.Context, handshake Handshake) error {
	s.handshake = handshake
	if handshake != Discover {
		return s.initialize(ctx)
	}
	s.probing.Store(true)
	defer s.probing.Store(false)
	probing, stop := context.WithCancel(ctx)
	defer stop()
	var facts Facts
	var probeErr error
	probed := make(chan struct{})
	go func() {
		defer close(probed)
		facts, probeErr = s.discover(probing)
	}()
	patience := s.probePatience()
	select {
	case <-probed:
		if probeErr == nil || !mayBeWrongHandshake(probeErr) {
			s.facts = facts
			return probeErr
		}
	case <-time.After(patience):
		// It ignores the probe, or is slow to start. It answers one of the two either way.
	}
	err := s.initialize(ctx)
	if mayBeWrongHandshake(err) {
		select {
		case <-probed:
			if probeErr == nil || !mayBeWrongHandshake(probeErr) {
				s.facts = facts
				return probeErr
			}
		case <-time.After(patience):
		}
	}
	stop()
	if <-probed; probeErr != nil {
		s.handshake = Initialize
	}
	return err
}

// complained is told of each line on stderr. Older Python servers can print a
// traceback about the probe, and then neither answer nor exit.
func (s *Session) complained(line string) {
	if !strings.Contains(line, wire.MethodDiscover) || !s.probing.Load() {
		return
	}
	time.AfterFunc(s.probePatience()+briefly, func() {
		if s.probing.Load() {
			s.end(errors.New("hangs after " + wire.MethodDiscover))
		}
	})
}

// probePatience is how long server/discover may go unanswered before initialize is sent too.
func (s *Session) probePatience() time.Duration {
	half := startupTimeout(s.opts.Server) / 2
	// An HTTP request hardly ever goes unanswered, while a sleeping service is often slow.
	if s.opts.Handshake == Discover || s.opts.Server.URL != "" {
		return half
	}
	return min(half, briefly)
}

func (s *Session) discover(ctx context.Context) (Facts, error) {
	probe := func() (*wire.Message, error) {
		return s.roundTrip(ctx, s.newExchange(nil), wire.MethodDiscover, wire.Object{{Key: "_meta", Value: modernMeta(nil).JSON()}})
	}
	answer, err := probe()
	if refusal, ok := errors.AsType[*catalog.RPCError](err); ok && refusal.Code == wire.CodeUnsupportedVersion &&
		offersModern(wire.AsObject(refusal.Data).Get("supported")) {
		answer, err = probe()
	}
	if err != nil {
		return Facts{}, err
	}
	if !offersModern(answer.Fields.Get("supportedVersions")) {
		return Facts{}, &catalog.RPCError{Code: wire.CodeUnsupportedVersion, Message: "it does not offer " + wire.Modern}
	}
	return factsOf(wire.Modern, answer.Fields), nil
}

func offersModern(list json.RawMessage) bool {
	versions, _ := wire.Elements(list)
	return slices.ContainsFunc(versions, func(version json.RawMessage) bool { return wire.Text(version) == wire.Modern })
}

func (s *Session) initialize(ctx context.Context) error {
	answer, err := s.request(ctx, wire.MethodInitialize, wire.Object{
		{Key: "protocolVersion", Value: wire.Quote(wire.LatestLegacy)},
		{Key: "capabilities", Value: json.RawMessage(relayedCapabilities)},
		{Key: "clientInfo", Value: clientInfo()},
	})
	if err != nil {
		return err
	}
	version := answer.Fields.Text("protocolVersion")
	if !wire.IsLegacy(version) {
		s.logf("it names the unknown protocol revision %q; going on with %s", version, wire.LatestLegacy)
		version = wire.LatestLegacy
	}
	s.facts = factsOf(version, answer.Fields)
	if link, ok := s.transport.(*streamable); ok {
		link.version.Store(&version)
	}
	err = s.transport.send(ctx, &wire.Message{Method: wire.NotifyInitialized}, nil)
	if refusal, ok := errors.AsType[*StatusError](err); ok && !refusal.NeedsLogin() {
		return nil // some servers refuse every notification, and work all the same
	}
	return err
}

func factsOf(version string, result wire.Object) Facts {
	facts := Facts{Version: version, Capabilities: result.Get("capabilities"), Info: result.Get("serverInfo"), Instructions: result.Text("instructions")}
	if facts.Info == nil {
		facts.Info = result.Object("_meta").Get(wire.MetaServerInfo)
	}
	return facts
}
