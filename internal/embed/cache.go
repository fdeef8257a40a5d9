package embed

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"

	"toolcrib/internal/flat"
)

// packedFile is renamed with every change to its layout, so that versions of
// toolcrib that share a models folder each keep their own.
const packedFile = "packed-3.bin"

// packed is a model's quantized weights and compiled tokenizer. As a file it
// is the stamp of the model's files, those arrays, and a CRC of all that.
type packed struct {
	*flat.Reader
	release func() error
}

// openPacked maps the cache, first making it if it is missing, stale or
// damaged. Where it cannot be written, it is kept in memory.
func (s source) openPacked(ctx context.Context) (packed, error) {
	stamp, err := s.stamp()
	if err != nil {
		return packed{}, err
	}
	if cached, ok := mapPacked(s.packed, stamp); ok {
		return cached, nil
	}

	lock := flock.New(s.packed + ".lock")
	defer lock.Close()
	writable := os.MkdirAll(filepath.Dir(s.packed), 0o755) == nil
	if writable {
		writable, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err := ctx.Err(); err != nil {
		return packed{}, err
	}
	if cached, ok := mapPacked(s.packed, stamp); ok {
		return cached, nil // another process made it meanwhile
	}

	defer debug.FreeOSMemory() // packing takes several times what running does
	data, err := s.pack(flat.AppendValue(nil, stamp))
	if err != nil {
		return packed{}, err
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	if writable && replaceFile(s.packed, data) == nil {
		if cached, ok := mapPacked(s.packed, stamp); ok {
			return cached, nil
		}
	}
	reader, _ := readPacked(data, stamp)
	return packed{Reader: reader, release: func() error { return nil }}, nil
}

func mapPacked(path string, stamp [sha256.Size]byte) (packed, bool) {
	data, release, err := flat.Map(path)
	if err != nil {
		return packed{}, false
	}
	reader, ok := readPacked(data, stamp)
	if !ok {
		_ = release() // a mapping that stays costs only address space
	}
	return packed{Reader: reader, release: release}, ok
}

func readPacked(data []byte, stamp [sha256.Size]byte) (*flat.Reader, bool) {
	end := max(0, len(data)-crc32.Size)
	reader := flat.NewReader(data[:end])
	return reader, flat.TakeValue[[sha256.Size]byte](reader) == stamp && binary.LittleEndian.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end])
}

// replaceFile needs the lock. It does not sync: the CRC shows a torn file.
func replaceFile(path string, data []byte) error {
	temporary := path + ".part"
	err := os.WriteFile(temporary, data, 0o644)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
