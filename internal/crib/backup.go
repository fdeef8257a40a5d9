package crib

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"toolcrib/internal/archive"
	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// A backup is a zip file laid out like a home, with a SQLite database whichever
// kind it was taken from.

// backedUpFolders are the folders of a home that hold the user's own files.
var backedUpFolders = []string{"scripts", "skills", "commands", "notes"}

// Backup writes the database, the config and the user's files to one file, while
// other processes go on. The encryption key goes in only on request.
func (c *Crib) Backup(ctx context.Context, file string, withKey bool) error {
	return c.inScratchHome(func(scratch config.Home) error {
		if err := c.copyInto(ctx, scratch); err != nil {
			return err
		}
		parts := map[string]string{"toolcrib.db": scratch.Database(), "config.json": scratch.ConfigFile()}
		for _, folder := range backedUpFolders {
			parts[folder] = c.Home.Path(folder)
		}
		if key, err := secret.FindKey(c.Home.Dir); withKey && !errors.Is(err, secret.ErrNoKey) {
			parts["key"] = scratch.Path("key")
			if err := errors.Join(err, os.WriteFile(parts["key"], []byte(hex.EncodeToString(key[:])), 0o600)); err != nil {
				return err
			}
		}
		if err := archive.Pack(file, parts); err != nil {
			return catalog.Errorf(catalog.Invalid, "cannot write the backup %s: %w", file, err).WithHint("Name a file in a folder that you can write to.")
		}
		return nil
	})
}

func (c *Crib) inScratchHome(do func(config.Home) error) error {
	dir, err := os.MkdirTemp(c.Home.Dir, ".scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return do(config.Home{Dir: dir})
}

func (c *Crib) copyInto(ctx context.Context, scratch config.Home) error {
	doc, err := c.ConfigText(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(scratch.ConfigFile(), doc, 0o600), c.flushCalls(ctx)); err != nil {
		return err
	}
	copied, err := store.Open(ctx, scratch.Database())
	if err != nil {
		return err
	}
	return errors.Join(c.store.CopyTo(ctx, copied), copied.Close())
}

// RestoreBackup replaces the database and the config with a backup's, and writes
// its files over the home's. Serving processes take it in as any change. With
// dropSecrets it does without the backup's key, and so without its secrets.
func (c *Crib) RestoreBackup(ctx context.Context, who, file string, dropSecrets bool) error {
	err := c.inScratchHome(func(backup config.Home) error {
		err := archive.Unpack(file, backup.Dir)
		if err == nil {
			_, err = os.Stat(backup.Database())
		}
		if err != nil {
			return catalog.Errorf(catalog.Invalid, "%s is not a whole toolcrib backup: %w", file, err).
				WithHint("Nothing was changed. Name a file that \"toolcrib backup\" wrote.")
		}
		saved, err := store.Open(ctx, backup.Database())
		if err != nil {
			return err
		}
		defer saved.Close()
		if err := saved.ReopenHeldCalls(ctx); err != nil {
			return err
		}
		if dropSecrets {
			if err := saved.DropKey(ctx); err != nil {
				return err
			}
		}
		return c.takeOver(ctx, saved, backup)
	})
	if err != nil {
		return err
	}
	c.refresh(ctx)
	return c.Audit(ctx, who, "restore", filepath.Base(file), "")
}

// takeOver makes an unpacked backup this home's state. All that can be refused
// is refused before the first change.
func (c *Crib) takeOver(ctx context.Context, saved *store.Store, backup config.Home) error {
	doc, err := os.ReadFile(backup.ConfigFile())
	if err != nil {
		return err
	}
	if err := c.rekey(ctx, saved, backup, doc); err != nil {
		return err
	}
	// The policy comes first, so that no restored tool runs under a looser one.
	if !c.store.Shared() {
		if err := config.UpdateFile(c.Home.ConfigFile(), func([]byte) ([]byte, error) { return doc, nil }); err != nil {
			return err
		}
	}
	if err := saved.CopyTo(ctx, c.store); err != nil {
		return storeError(err)
	}
	c.forgetKey()
	for _, folder := range backedUpFolders {
		if err := copyOver(backup.Path(folder), c.Home.Path(folder)); err != nil {
			return fmt.Errorf("restore %s: %w", folder, err)
		}
	}
	return nil
}

// rekey wraps a backup's key in this home's, and for a team seals the config into it.
func (c *Crib) rekey(ctx context.Context, saved *store.Store, backup config.Home, doc []byte) error {
	wrapped, err := saved.WrappedKey(ctx)
	key := secret.NewKey()
	switch {
	case errors.Is(err, store.ErrNotFound) && !c.store.Shared():
		return nil
	case err == nil:
		if key, err = unwrapWithAny(wrapped, c.Home.Dir, backup.Dir); err != nil {
			return err
		}
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	usersKey, err := secret.MakeKey(c.Home.Dir)
	if err != nil {
		return err
	}
	if err := saved.ReplaceKey(ctx, usersKey.Wrap(key)); err != nil || !c.store.Shared() {
		return err
	}
	return saved.EditSharedConfig(ctx, func([]byte) ([]byte, error) { return key.Seal(sharedConfigLabel, doc), nil })
}

// unwrapWithAny tries the key in the environment, and those stored for the homes.
func unwrapWithAny(wrapped []byte, homes ...string) (secret.Key, error) {
	for _, home := range homes {
		for _, find := range []func(string) (secret.Key, error){secret.FindKey, secret.StoredKey} {
			if usersKey, err := find(home); err == nil {
				if key, ok := usersKey.Unwrap(wrapped); ok {
					return key, nil
				}
			}
		}
	}
	return secret.Key{}, catalog.Errorf(catalog.Invalid, "the secrets are encrypted under a key that this home does not have").
		WithHint("Nothing was changed. Set %s to that key, take the backup with --with-key, or restore with --without-secrets.", secret.KeyVariable)
}

func copyOver(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		target := filepath.Join(to, path[len(from):])
		if entry.IsDir() {
			return os.MkdirAll(target, 0o700)
		}
		return os.Rename(path, target)
	})
}
