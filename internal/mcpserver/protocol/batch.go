package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// maxBatch is the most messages in one JSON array, which only 2025-03-26 clients send.
const maxBatch = 100

// parseInput reads one message or a batch. Its error is a *wire.Refusal.
func parseInput(data []byte) (messages []*wire.Message, batch bool, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		m, err := wire.Parse(data)
		return []*wire.Message{m}, false, err
	}
	elements, err := wire.Elements(data)
	if err == nil && (len(elements) == 0 || len(elements) > maxBatch) {
		err = fmt.Errorf("a batch holds 1 to %d messages", maxBatch)
	}
	for i := 0; err == nil && i < len(elements); i++ {
		var m *wire.Message
		m, err = wire.Parse(elements[i])
		messages = append(messages, m)
	}
	if err != nil {
		return nil, true, &wire.Refusal{Cause: err}
	}
	return messages, true, nil
}

// refuse gives the response to bad input. There is none for a bad answer to
// one of our questions: the question fails instead.
func (s *session) refuse(err error) *wire.Message {
	refusal, ok := errors.AsType[*wire.Refusal](err)
	if !ok {
		refusal = &wire.Refusal{Cause: err}
	}
	failed := &wire.Message{ID: refusal.ID, Error: Errorf(catalog.RPCInternalError, "the client's answer was refused: %v", err)}
	if !refusal.HasMethod && s.receive(failed) {
		return nil
	}
	return refusal.Response()
}

// answerAll runs requests side by side and hands their responses, in order, to deliver.
func answerAll(requests []*exchange, deliver func([]*wire.Message)) {
	responses := make([]*wire.Message, len(requests))
	var ready sync.WaitGroup
	ready.Add(len(requests))
	// The first request stays counted as running until the responses are out.
	for i, x := range requests[1:] {
		go x.answer(func(m *wire.Message) {
			responses[i+1] = m
			ready.Done()
		})
	}
	requests[0].answer(func(m *wire.Message) {
		responses[0] = m
		ready.Done()
		ready.Wait()
		deliver(slices.DeleteFunc(responses, func(m *wire.Message) bool { return m == nil }))
	})
}
