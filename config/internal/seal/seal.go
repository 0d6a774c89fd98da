// Package seal encrypts keys with AES-256-GCM, under a master key in a file.
//
// A sealed value is "ENC1:" and the base64 of the master key's mark, the nonce,
// the ciphertext and the tag. The mark tells a wrong master key from damage.
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"belay/config/internal/private"
)

const (
	prefix   = "ENC1:"
	keySize  = 32
	markSize = 4
	again    = "store the key again with belay secret set NAME"
)

// ErrNewer is the cause when a value has the prefix of a later format.
var ErrNewer = errors.New("was sealed by a newer belay; upgrade belay to use it")

var (
	errMissing = errors.New("is missing")
	anyPrefix  = regexp.MustCompile(`^ENC[1-9]\d*:`)
)

// IsSealed says whether a value claims to be sealed, in this format or a later one.
func IsSealed(value string) bool { return anyPrefix.MatchString(value) }

// Seal returns a secret sealed. It makes the master key if there is none.
func Seal(masterFile, secret string) (string, error) {
	m, err := load(masterFile)
	if errors.Is(err, errMissing) {
		if err := create(masterFile); err != nil {
			return "", fmt.Errorf("cannot make the master key: %w", err)
		}
		m, err = load(masterFile)
	}
	if err != nil {
		return "", err
	}
	return prefix + base64.StdEncoding.EncodeToString(m.Seal(m.mark[:], nil, []byte(secret), nil)), nil
}

// Open returns the secret in the sealed value of a setting. It writes nothing.
func Open(masterFile, setting, value string) (string, error) {
	if IsSealed(value) && !strings.HasPrefix(value, prefix) {
		return "", fmt.Errorf("the %s %w", setting, ErrNewer)
	}
	damaged := fmt.Errorf("the sealed %s is damaged; %s", setting, again)
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, prefix))
	if err != nil || len(data) < markSize {
		return "", damaged
	}
	m, err := load(masterFile)
	if err != nil {
		return "", err
	}
	switch secret, err := m.Open(nil, nil, data[markSize:], nil); {
	case err == nil:
		return string(secret), nil
	case bytes.HasPrefix(data, m.mark[:]) || len(data) < markSize+m.Overhead():
		return "", damaged
	}
	return "", fmt.Errorf("the %s was sealed with another master key than %s; %s", setting, masterFile, again)
}

type master struct {
	cipher.AEAD
	mark [markSize]byte
}

func load(name string) (master, error) {
	key, err := os.ReadFile(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return master{}, fmt.Errorf("cannot read the master key: %w; check that it is a file that you may read", err)
	case len(key) == 0: // also while another belay makes it
		return master{}, fmt.Errorf("the master key %s %w; put it back, or %s", name, errMissing, again)
	case len(key) != keySize:
		return master{}, fmt.Errorf("the master key %s is damaged; restore it, or delete it and %s", name, again)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return master{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	sum := sha256.Sum256(key)
	return master{aead, [markSize]byte(sum[:])}, err
}

// create holds a lock, so that of two belays that race, one makes the key and both use it.
func create(name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	lock := flock.New(name + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := load(name); !errors.Is(err, errMissing) {
		return err
	}
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return private.Write(name, key)
}
