package catalog

import (
	"crypto/sha256"
	"encoding/binary"
)

// Digest changes with any field of any entry but Definition, which nothing is derived from.
func (s *Snapshot) Digest() [sha256.Size]byte { return s.digest() }

func (s *Snapshot) digestEntries() [sha256.Size]byte {
	hash := sha256.New()
	var fields []byte
	for _, e := range s.Entries {
		fields = appendFields(fields[:0], e.Name, e.Server, e.Tool, string(e.Kind), e.Title, e.Description, e.Notes, e.Ref)
		fields = appendFields(fields, e.Keywords...)
		fields = appendFields(fields, e.InputSchema, e.OutputSchema, e.Meta)
		fields, _ = binary.Append(fields, binary.LittleEndian, []bool{e.ReadOnly, e.Destructive, e.Conduit, e.Unsearchable, e.AgentWritten})
		hash.Write(fields)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// appendFields adds their lengths too, so that no byte can pass for its neighbour's.
func appendFields[T ~string | ~[]byte](to []byte, fields ...T) []byte {
	to = binary.AppendUvarint(to, uint64(len(fields)))
	for _, field := range fields {
		to = append(binary.AppendUvarint(to, uint64(len(field))), field...)
	}
	return to
}
