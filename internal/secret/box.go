// Package secret encrypts values at rest, finds the key, and keeps known
// secrets out of text.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
)

// Key is a 256-bit key. Values are sealed under a database's own key, which is
// stored wrapped in the user's, so that changing the user's rewrites one row.
type Key [32]byte

// Derive gives an independent key for one purpose, such as signing.
func (k Key) Derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// NewKey makes a random key.
func NewKey() (key Key) {
	rand.Read(key[:])
	return key
}

// Wrap seals another key under this one.
func (k Key) Wrap(inner Key) []byte { return k.Seal("key", inner[:]) }

// Unwrap opens what Wrap gave, and reports whether this was the right key.
func (k Key) Unwrap(wrapped []byte) (Key, bool) {
	inner, err := k.Open("key", wrapped)
	if err != nil || len(inner) != len(k) {
		return Key{}, false
	}
	return Key(inner), true
}

func (k Key) aead() cipher.AEAD {
	block, err := aes.NewCipher(k.Derive("encryption"))
	if err != nil {
		panic(err) // only a wrong key length fails
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err)
	}
	return aead
}

// Seal encrypts a value with AES-256-GCM. The label says whose it is, so that a
// sealed value moved to another row does not open.
func (k Key) Seal(label string, value []byte) []byte {
	return k.aead().Seal(nil, nil, value, []byte(label))
}

// Open decrypts what Seal gave for the same label.
func (k Key) Open(label string, sealed []byte) ([]byte, error) {
	value, err := k.aead().Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, errors.New("the stored value does not decrypt: it is damaged, or was stored under another key")
	}
	return value, nil
}
