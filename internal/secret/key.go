package secret

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"github.com/zalando/go-keyring"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// KeyVariable holds the key as 64 hex digits, and wins over keyring and file.
const KeyVariable = "TOOLCRIB_KEY"

const keyringService = "toolcrib"

// ErrNoKey says that no key is to be found.
var ErrNoKey = errors.New("no encryption key")

// FindKey reads the user's key from the environment, else as StoredKey does.
func FindKey(home string) (Key, error) {
	if text := os.Getenv(KeyVariable); text != "" {
		return ParseKey(text, KeyVariable)
	}
	return StoredKey(home)
}

// StoredKey reads a home's key from its key file or the OS keyring.
func StoredKey(home string) (Key, error) {
	text, err := os.ReadFile(keyFile(home))
	if err == nil {
		return ParseKey(string(text), keyFile(home))
	} else if !errors.Is(err, os.ErrNotExist) {
		return Key{}, fmt.Errorf("read the encryption key: %w", err)
	}
	if hasKeyring() {
		if text, err := keyring.Get(keyringService, home); err == nil {
			return ParseKey(text, "the keyring's toolcrib item")
		}
	}
	return Key{}, ErrNoKey
}

// MakeKey is FindKey, and makes a key where there is none: in the keyring if
// that works, else in a file that only the user can read.
func MakeKey(home string) (Key, error) {
	guard := flock.New(keyFile(home) + ".lock")
	if err := guard.Lock(); err != nil {
		return Key{}, fmt.Errorf("lock the encryption key: %w", err)
	}
	defer guard.Close()
	key, err := FindKey(home)
	if !errors.Is(err, ErrNoKey) {
		return key, err
	}
	key = NewKey()
	text := hex.EncodeToString(key[:])
	if hasKeyring() && keyring.Set(keyringService, home, text) == nil {
		return key, nil
	}
	if err := config.WriteFile(keyFile(home), []byte(text+"\n"), 0o600); err != nil {
		return Key{}, fmt.Errorf("save the encryption key: %w", err)
	}
	return key, nil
}

func keyFile(home string) string { return filepath.Join(home, "key") }

// hasKeyring spares a headless machine the D-Bus daemon that asking would start.
func hasKeyring() bool {
	if os.Getenv("TOOLCRIB_KEYRING") == "off" {
		return false
	}
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
}

// ParseKey reads 64 hex digits. The source is for the error.
func ParseKey(text, source string) (Key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, catalog.Errorf(catalog.Invalid, "%s is not a key of 64 hex digits", source).
			WithHint("Restore the key that this home was set up with; \"openssl rand -hex 32\" makes one for a new home.")
	}
	return Key(raw), nil
}
