package config

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"belay/internal/lazyregexp"
)

const (
	sealPrefix      = "ENC1:"
	masterKeySize   = 32
	fingerprintSize = 4
	storeAgain      = "store the key again with belay secret set NAME"
)

// errSealedByNewer is the cause when a value has the prefix of a later format.
var errSealedByNewer = errors.New("was sealed by a newer belay; upgrade belay to use it")

var (
	errNoMasterKey = errors.New("is missing")
	anySealPrefix  = lazyregexp.New(`^ENC[1-9]\d*:`)
)

// isSealed says whether a value claims to be sealed, in this format or a later one.
func isSealed(value string) bool { return anySealPrefix().MatchString(value) }

// seal encrypts a secret with AES-256-GCM under the master key in a file. It creates the master key if there is none.
//
// A sealed value is "ENC1:" and the base64 of the master key's fingerprint, the nonce, the ciphertext and the tag. The
// fingerprint tells a wrong master key from a damaged value.
func seal(masterFile, secret string) (string, error) {
	m, err := loadMasterKey(masterFile)
	if errors.Is(err, errNoMasterKey) {
		if err := createMasterKey(masterFile); err != nil {
			return "", fmt.Errorf("cannot make the master key: %w", err)
		}
		m, err = loadMasterKey(masterFile)
	}
	if err != nil {
		return "", err
	}
	return sealPrefix + base64.StdEncoding.EncodeToString(m.Seal(m.fingerprint[:], nil, []byte(secret), nil)), nil
}

// unseal returns the secret in the sealed value of a setting. It writes nothing.
func unseal(masterFile, setting, value string) (string, error) {
	if isSealed(value) && !strings.HasPrefix(value, sealPrefix) {
		return "", fmt.Errorf("the %s %w", setting, errSealedByNewer)
	}
	damaged := fmt.Errorf("the sealed %s is damaged; %s", setting, storeAgain)
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, sealPrefix))
	if err != nil || len(data) < fingerprintSize {
		return "", damaged
	}
	m, err := loadMasterKey(masterFile)
	if err != nil {
		return "", err
	}
	switch secret, err := m.Open(nil, nil, data[fingerprintSize:], nil); {
	case err == nil:
		return string(secret), nil
	case bytes.HasPrefix(data, m.fingerprint[:]) || len(data) < fingerprintSize+m.Overhead():
		return "", damaged
	}
	return "", fmt.Errorf("the %s was sealed with another master key than %s; %s", setting, masterFile, storeAgain)
}

type masterKey struct {
	cipher.AEAD
	fingerprint [fingerprintSize]byte
}

func loadMasterKey(name string) (masterKey, error) {
	key, err := readIfExists(name)
	switch {
	case err != nil:
		return masterKey{}, fmt.Errorf("cannot read the master key: %w", err)
	case len(key) == 0: // the file is also empty while another belay is creating it
		return masterKey{}, fmt.Errorf("the master key %s %w; put it back, or %s", name, errNoMasterKey, storeAgain)
	case len(key) != masterKeySize:
		return masterKey{}, fmt.Errorf("the master key %s is damaged; restore it, or delete it and %s", name, storeAgain)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return masterKey{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	sum := sha256.Sum256(key)
	return masterKey{aead, [fingerprintSize]byte(sum[:])}, err
}

// createMasterKey holds a lock, so that if two belays race, one creates the key and both use it.
func createMasterKey(name string) error {
	lock := flock.New(name + ".lock")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), lock.Lock()); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := loadMasterKey(name); !errors.Is(err, errNoMasterKey) {
		return err
	}
	key := make([]byte, masterKeySize)
	_, _ = rand.Read(key) // never fails
	return writePrivate(name, key)
}
