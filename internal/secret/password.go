package secret

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// A stored hash is the scheme's number, the salt and the digest. Other costs need a new number.
const (
	passwordScheme = 1
	saltBytes      = 16
)

// HashPassword gives a salted Argon2id hash.
func HashPassword(password string) []byte {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	return hashWithSalt(password, salt)
}

// PasswordMatches reports whether HashPassword made a hash from this password.
func PasswordMatches(hash []byte, password string) bool {
	return len(hash) > saltBytes && subtle.ConstantTimeCompare(hash, hashWithSalt(password, hash[1:1+saltBytes])) == 1
}

func hashWithSalt(password string, salt []byte) []byte {
	const passes, kibibytes, threads, digestBytes = 2, 19 << 10, 1, 32
	// A terminal and a browser may spell one accent differently.
	digest := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, kibibytes, threads, digestBytes)
	return slices.Concat([]byte{passwordScheme}, salt, digest)
}
