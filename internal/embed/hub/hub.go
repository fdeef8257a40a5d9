// Package hub downloads a model's files from Hugging Face or a mirror of it.
package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

var (
	// ErrNotFound says that a model or a file does not exist, or is private.
	ErrNotFound = errors.New("it does not exist, or access is refused")
	// ErrCannotWrite says that the fault is with the disk, not the network.
	ErrCannotWrite = errors.New("cannot write it")
)

// Repository is the files to fetch from one model.
type Repository struct {
	Name string
	// Commit, if set, pins the model: every file then has its size and digest.
	// Otherwise they are those that the hub gives for the main branch.
	Commit string
	Files  []File
	// Check, if set, is called as each file is in place, and may stop the download.
	Check func(name string) error
}

// File is one file of a Repository.
type File struct {
	Name     string
	Optional bool
	Size     int64
	// Digest is in hex: a SHA-256, or the SHA-1 of a Git blob.
	Digest string
}

// Progress counts the bytes of a download.
type Progress struct{ Done, Total int64 }

// ValidName says whether name has the form owner/model, and so is safe in a URL and a path.
func ValidName(name string) bool {
	owner, model, _ := strings.Cut(name, "/")
	valid := func(part string) bool {
		const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
		return part != "" && part[0] != '.' && strings.Trim(part, allowed) == ""
	}
	return valid(owner) && valid(model)
}

// Download puts the files into folder in order, each whole and verified or not
// at all. It keeps what is already right. Processes take turns. Progress may be nil.
func Download(ctx context.Context, repository Repository, folder string, progress func(Progress)) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return cannotWrite(err)
	}
	lock := flock.New(filepath.Join(folder, "download.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return cannotWrite(err)
	}

	c, err := newClient(repository)
	if err != nil {
		return err
	}
	defer c.http.CloseIdleConnections()
	files := slices.Clone(repository.Files)
	if repository.Commit == "" {
		if files, err = c.describe(ctx, files); err != nil {
			return err
		}
	}

	var finished Progress
	for _, file := range files {
		finished.Total += file.Size
	}
	report := func(done int64) {
		if progress != nil {
			progress(Progress{Done: finished.Done + done, Total: max(finished.Total, finished.Done+done)})
		}
	}
	for _, file := range files {
		if err := c.fetch(ctx, file, filepath.Join(folder, filepath.FromSlash(file.Name)), report); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		finished.Done += file.Size
		report(0)
		if repository.Check != nil {
			if err := repository.Check(file.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func cannotWrite(err error) error { return fmt.Errorf("%w: %w", ErrCannotWrite, err) }
