package protocol

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"sync"
	"time"
)

// DrainTime is how long running calls get to finish at shutdown. It is within
// the 30 seconds after which container platforms kill a process.
const DrainTime = 25 * time.Second

// LastWordsTime is how long it may then take to tell the clients whose calls were stopped.
const LastWordsTime = 2 * time.Second

// Options configure a Server.
type Options struct {
	// Info names the server in each result for a modern client.
	Info json.RawMessage
	// SigningKey signs session ids and request states. Replicas share one.
	// Without it, a key is made that lasts as long as the process.
	SigningKey []byte
	// RootsChanged, unless nil, is called when a stdio client says that its roots have changed. It must not block.
	RootsChanged func()
	Log          *slog.Logger
}

// Server serves one Service to any number of clients.
type Server struct {
	service Service
	info    json.RawMessage
	log     *slog.Logger
	signer  signer
	// instance tells what this process handed out from what another replica did.
	instance     string
	rootsChanged func()

	parked   parkedCalls
	sessions sessionTable

	// draining ends when shutdown begins, and alive when its time is up.
	draining, alive context.Context
	drain, abort    context.CancelFunc
	// admitting keeps a call from joining running once Shutdown waits for it.
	admitting sync.Mutex
	running   sync.WaitGroup
}

// NewServer makes a Server.
func NewServer(service Service, options Options) *Server {
	s := &Server{service: service, info: options.Info, log: options.Log, signer: options.SigningKey, instance: rand.Text()[:10], rootsChanged: options.RootsChanged}
	if s.signer == nil {
		s.signer = signer(rand.Text())
	}
	if s.log == nil {
		s.log = slog.Default()
	}
	s.alive, s.abort = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.alive)
	return s
}

// Shutdown refuses new requests, ends the streams that only listen, and waits
// for running calls. Those still running when ctx ends are cancelled, and their
// clients are told.
func (s *Server) Shutdown(ctx context.Context) {
	s.admitting.Lock()
	s.drain()
	s.admitting.Unlock()
	defer s.sessions.endAll()
	defer s.abort()
	defer context.AfterFunc(ctx, s.abort)()
	idle := make(chan struct{})
	go func() {
		s.running.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return
	case <-s.alive.Done():
	}
	select {
	case <-idle:
	case <-time.After(LastWordsTime): // an answer is stuck behind a client that does not read
	}
}

// admit counts a call as running until leave. It fails once shutdown has begun.
func (s *Server) admit() (leave func(), ok bool) {
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if s.draining.Err() != nil {
		return nil, false
	}
	s.running.Add(1)
	return s.running.Done, true
}
