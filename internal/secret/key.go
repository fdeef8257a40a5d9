package secret

import (
	"crypto/rand"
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
)

// KeyVariable holds the key as 64 hex digits, and wins over keyring and file.
const KeyVariable = "TOOLCRIB_KEY"

const keyringService = "toolcrib"

// ErrNoKey says that no key is to be found.
var ErrNoKey = errors.New("no encryption key")

// FindKey reads a home's key from the environment, the key file or the OS keyring.
func FindKey(home string) (Key, error) {
	if text := os.Getenv(KeyVariable); text != "" {
		return parseKey(text, KeyVariable)
	}
	text, err := os.ReadFile(keyFile(home))
	if err == nil {
		return parseKey(string(text), keyFile(home))
	} else if !errors.Is(err, os.ErrNotExist) {
		return Key{}, fmt.Errorf("read the encryption key: %w", err)
	}
	if hasKeyring() {
		if text, err := keyring.Get(keyringService, home); err == nil {
			return parseKey(text, "the keyring's toolcrib item")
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
	rand.Read(key[:])
	text := hex.EncodeToString(key[:])
	if hasKeyring() && keyring.Set(keyringService, home, text) == nil {
		return key, nil
	}
	if err := writeKeyFile(keyFile(home), text); err != nil {
		return Key{}, fmt.Errorf("save the encryption key: %w", err)
	}
	return key, nil
}

// writeKeyFile is atomic and durable: half a key would lock the user out for good.
func writeKeyFile(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func keyFile(home string) string { return filepath.Join(home, "key") }

// hasKeyring spares a headless machine the D-Bus daemon that asking would start.
func hasKeyring() bool {
	if os.Getenv("TOOLCRIB_KEYRING") == "off" {
		return false
	}
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
}

func parseKey(text, source string) (Key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, catalog.Errorf(catalog.Invalid, "%s is not a key of 64 hex digits", source).
			WithHint("Restore the key that this home was set up with; \"openssl rand -hex 32\" makes one for a new home.")
	}
	return Key(raw), nil
}
