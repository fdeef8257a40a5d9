package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// maxAttempts bounds how often one file's transfer may break off.
const maxAttempts = 8

// fetch makes path hold file. Report is told how many of its bytes are there.
func (c *client) fetch(ctx context.Context, file File, path string, report func(done int64)) error {
	if file.isAt(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return cannotWrite(err)
	}
	partial := path + ".part"
	for attempt := 1; ; attempt++ {
		had, has, err := c.extend(ctx, file, partial, report)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && (has <= had || attempt >= maxAttempts || errors.Is(err, ErrCannotWrite)):
			return err
		case err != nil:
			continue
		case file.isAt(partial):
			if err := os.Rename(partial, path); err != nil {
				return cannotWrite(err)
			}
			return nil
		}
		if err := os.Remove(partial); err != nil {
			return cannotWrite(err)
		}
		// If it was resumed, the fault may be in the part that was already there.
		if had == 0 || attempt >= maxAttempts {
			return fmt.Errorf("what %s sent does not match its checksum", c.base.Host)
		}
	}
}

// extend appends the rest of file to path, and gives its size before and after.
func (c *client) extend(ctx context.Context, file File, path string, report func(int64)) (had, has int64, err error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return 0, 0, cannotWrite(err)
	}
	defer out.Close()
	if had, err = out.Seek(0, io.SeekEnd); err != nil || had >= file.Size {
		return had, had, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	response, err := c.send(ctx, http.MethodGet, file.Name, had)
	if err != nil {
		return had, had, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		had = 0
	}
	silence := time.AfterFunc(c.patience, func() { cancel(fmt.Errorf("nothing came for %s", c.patience)) })
	defer silence.Stop()

	body, buffer := io.LimitReader(response.Body, file.Size-had), make([]byte, 256<<10)
	for has = had; ; {
		n, readErr := body.Read(buffer)
		if _, err := out.WriteAt(buffer[:n], has); err != nil {
			return had, has, cannotWrite(err)
		}
		has += int64(n)
		report(has)
		silence.Reset(c.patience)
		if errors.Is(readErr, io.EOF) {
			break
		}
		if readErr != nil {
			return had, has, fmt.Errorf("the transfer from %s broke off: %w", c.base.Host, readErr)
		}
	}
	if err := out.Sync(); err != nil {
		return had, has, cannotWrite(err)
	}
	return had, has, nil
}

// isAt says whether path holds exactly this file.
func (f File) isAt(path string) bool {
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer content.Close()
	hash := sha256.New()
	if isHex(f.Digest, sha1.Size) {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", f.Size)
	}
	_, err = io.Copy(hash, content)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.Digest
}
