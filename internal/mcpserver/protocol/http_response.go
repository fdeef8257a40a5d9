package protocol

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"toolcrib/internal/wire"
)

const (
	// keepAliveTime is the longest silence on a response, so that proxies keep it open.
	keepAliveTime = 15 * time.Second
	// stallTime is how long a client that has stopped reading may hold up a sender.
	stallTime = 5 * time.Second
)

var (
	errNoEvents = errors.New("it does not accept text/event-stream")
	errGone     = errors.New("it has hung up, or has stopped reading")
)

// response is the answer to one HTTP request. It is plain JSON unless something
// must go ahead of the result, and then it becomes an event stream. Only the
// handler's goroutine writes; others queue.
type response struct {
	w             http.ResponseWriter
	request       context.Context
	acceptsEvents bool
	streaming     bool
	queue         chan *wire.Message
	open          context.Context
	close         context.CancelFunc
}

func newResponse(w http.ResponseWriter, r *http.Request) *response {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	out := &response{
		w: w, request: r.Context(), queue: make(chan *wire.Message, 32),
		acceptsEvents: accept == "" || strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*"),
	}
	out.open, out.close = context.WithCancel(context.Background())
	return out
}

func (r *response) send(m *wire.Message) error {
	if !r.acceptsEvents {
		return errNoEvents
	}
	select {
	case r.queue <- m:
		return nil
	case <-r.open.Done():
	case <-time.After(stallTime):
		r.close()
	}
	return errGone
}

func (r *response) gone() <-chan struct{} { return r.open.Done() }

// relay writes what is queued until done gives the responses, or the client leaves.
func (r *response) relay(done <-chan []*wire.Message) []*wire.Message {
	keepAlive := time.NewTicker(keepAliveTime)
	defer keepAlive.Stop()
	for {
		select {
		case m := <-r.queue:
			r.write(wire.AppendEvent(nil, m))
		case <-keepAlive.C:
			if r.acceptsEvents {
				r.write([]byte(": waiting\n\n"))
			}
		case responses := <-done:
			for range len(r.queue) {
				r.write(wire.AppendEvent(nil, <-r.queue))
			}
			return responses
		case <-r.request.Done():
			r.close()
			<-done // a call that goes on stays watched for a revocation
			return nil
		}
	}
}

func (r *response) write(event []byte) {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-store")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTime)) // not every writer has deadlines
	if _, err := r.w.Write(event); err != nil || control.Flush() != nil {
		r.close()
	}
}

func (r *response) finish(status int, responses []*wire.Message, batch bool) {
	switch {
	case r.streaming:
		for _, m := range responses {
			r.write(wire.AppendEvent(nil, m))
		}
	case len(responses) == 0:
		r.write(nil) // a withdrawn request gets a stream with nothing in it
	case batch:
		writeJSON(r.w, status, wire.AppendBatch(nil, responses))
	default:
		writeJSON(r.w, status, responses[0].Append(nil))
	}
}
