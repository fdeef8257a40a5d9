// Package memo keeps on disk what is slow to derive from a large catalog, so
// that a new process need not derive it again. Its files may be deleted, or
// damaged, at any time.
package memo

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"

	"toolcrib/internal/catalog"
)

// FewestEntries is the smallest catalog that is worth a file.
const FewestEntries = 200

// Folder keeps one result under each name: the latest. A nil Folder keeps nothing.
type Folder struct {
	dir string
	// program tells this binary from others, which may derive something else.
	program string
}

// Open gives the Folder at dir, which is made when it is first written to.
// Call it at the start, before an upgrade can replace the running binary.
func Open(dir string) *Folder {
	path, err := os.Executable()
	if err != nil {
		return nil
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil
	}
	// Some package stores give every file the same time.
	var version string
	if build, ok := debug.ReadBuildInfo(); ok {
		version = fmt.Sprint(build.Main.Version, build.Settings)
	}
	return &Folder{dir, fmt.Sprint(file.Size(), file.ModTime().UnixNano(), version)}
}

// Recall gives what derive gives, from the file if it can. That must depend
// only on the snapshot's entries.
func (f *Folder) Recall(name string, snapshot *catalog.Snapshot, derive func() []byte) []byte {
	if f == nil || len(snapshot.Entries) < FewestEntries {
		return derive()
	}
	path := filepath.Join(f.dir, name)
	key := sha256.Sum256(fmt.Appendf(nil, "%q %x", f.program, snapshot.Digest()))
	trailerOf := func(result []byte) []byte {
		return binary.LittleEndian.AppendUint32(key[:], crc32.ChecksumIEEE(result))
	}
	if saved, err := os.ReadFile(path); err == nil {
		if end := len(saved) - len(key) - crc32.Size; end >= 0 && bytes.Equal(saved[end:], trailerOf(saved[:end])) {
			return saved[:end:end]
		}
	}
	result := derive()
	// No lock, rename or sync: the trailer shows a torn file, and a failure costs only time.
	if os.MkdirAll(f.dir, 0o700) == nil {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
			_, _ = file.Write(result)
			_, _ = file.Write(trailerOf(result))
			_ = file.Close()
		}
	}
	return result
}
