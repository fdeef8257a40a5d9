package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

const byteOrderMark = "\xef\xbb\xbf"

// LineReader reads the stdio transport: one message a line.
type LineReader struct {
	in    *bufio.Reader
	limit int
}

// NewLineReader reads lines of at most limit bytes.
func NewLineReader(in io.Reader, limit int) *LineReader {
	// A line that fits is copied once. Pages of the buffer that no line reaches take no memory.
	return &LineReader{in: bufio.NewReaderSize(in, 256<<10), limit: limit}
}

// Next gives the next line that is not blank, trimmed, in memory of its own.
// A line over the limit is skipped with a *Refusal, after which reading goes on.
func (r *LineReader) Next() ([]byte, error) {
	for {
		line, err := r.line()
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark))); len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *LineReader) line() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		chunk, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if size += len(bytes.TrimRight(chunk, "\r\n")); size > r.limit {
			return nil, r.skip(append(parts, chunk), more)
		}
		if !more {
			return bytes.Join(append(parts, chunk), nil), err
		}
		parts = append(parts, bytes.Clone(chunk))
	}
}

func (r *LineReader) skip(read [][]byte, more bool) error {
	var envelope envelopeFinder
	for _, chunk := range read {
		envelope.feed(chunk)
	}
	for more {
		chunk, err := r.in.ReadSlice('\n')
		envelope.feed(chunk)
		more = errors.Is(err, bufio.ErrBufferFull)
	}
	return envelope.refuse(TooLarge(r.limit))
}

// LineWriter writes the stdio transport. It is safe for concurrent use.
type LineWriter struct {
	mu     sync.Mutex
	out    io.Writer
	buffer []byte
}

// NewLineWriter writes to out.
func NewLineWriter(out io.Writer) *LineWriter { return &LineWriter{out: out} }

// Write sends one message with one write, on the caller's goroutine.
func (w *LineWriter) Write(m *Message) error { return w.write(m.Append) }

// WriteBatch sends messages as one JSON array.
func (w *LineWriter) WriteBatch(batch []*Message) error {
	return w.write(func(dst []byte) []byte { return AppendBatch(dst, batch) })
}

func (w *LineWriter) write(encode func(dst []byte) []byte) error {
	const largestKept = 512 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	line := append(encode(w.buffer[:0]), '\n')
	if cap(line) <= largestKept {
		w.buffer = line
	}
	_, err := w.out.Write(line)
	return err
}

// AppendBatch adds messages to dst as one JSON array.
func AppendBatch(dst []byte, batch []*Message) []byte {
	dst = append(dst, '[')
	for i, m := range batch {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = m.Append(dst)
	}
	return append(dst, ']')
}
