package crib

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// sitesFolder has a file for each admin UI of the home, named by its URL and
// locked by its process. The lock ends with the process, so a login link is
// never sent to another program that has taken the port since.
const sitesFolder = "ui"

// AnnounceUI tells the home's other processes where this one serves the admin
// UI, until withdraw is called. If it cannot, they start their own.
func (c *Crib) AnnounceUI(address string) (withdraw func()) {
	lock := flock.New(c.Home.Path(sitesFolder, url.QueryEscape(address)))
	err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700)
	if err == nil {
		// Only a reader in RunningUI can be in the way, and only for a moment.
		ctx, cancel := context.WithTimeout(c.life, time.Second)
		defer cancel()
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err != nil {
		c.Log.Warn("cannot tell other processes of the admin UI", "error", err)
	}
	return func() {
		_ = lock.Close()
		_ = os.Remove(lock.Path()) // RunningUI ignores a file that stays
	}
}

// RunningUI gives the URL of an admin UI that a process of this home serves, or "".
func (c *Crib) RunningUI() string {
	files, _ := os.ReadDir(c.Home.Path(sitesFolder)) // there is none before the first UI
	for _, file := range files {
		lock := flock.New(c.Home.Path(sitesFolder, file.Name()), flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		_ = lock.Close()
		if address, _ := url.QueryUnescape(file.Name()); err == nil && !free {
			return address
		}
	}
	return ""
}
