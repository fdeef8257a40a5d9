package jq

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
)

// A worker is asked with the parts: expression, then a name and a value for
// each operand. An empty value means the one last sent under that name. It
// answers with the parts: error message, number of outputs, array of outputs.

// inputName is the name under which "." travels.
const inputName = "."

type operand struct {
	name  string
	value json.RawMessage
}

func writeParts(w *bufio.Writer, parts ...[]byte) error {
	// A bufio.Writer keeps its first error for Flush.
	_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(parts))))
	for _, part := range parts {
		_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(part))))
		_, _ = w.Write(part)
	}
	return w.Flush()
}

func readParts(r *bufio.Reader) ([][]byte, error) {
	count, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	var parts [][]byte
	for range count {
		size, err := binary.ReadUvarint(r)
		if err != nil {
			return nil, err
		}
		part := make([]byte, size)
		if _, err := io.ReadFull(r, part); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}
