package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// ErrSealed is the cause when a Keeper's secret is damaged, or was sealed with another master key.
var ErrSealed = errors.New("cannot be unsealed")

// A Keeper holds the secrets that belay makes for an engagement, each in a sealed file.
// With zero Paths it holds them in memory. It is safe for concurrent use.
type Keeper struct {
	Paths Paths

	mu     sync.Mutex
	memory map[string]string
}

// Read returns a secret, or "" if there is none yet. It writes nothing.
func (k *Keeper) Read(name string) (string, error) {
	if k.Paths.Engagement == "" {
		k.mu.Lock()
		defer k.mu.Unlock()
		return k.memory[name], nil
	}
	file := filepath.Join(k.Paths.Engagement, name)
	data, err := readIfExists(file)
	if len(data) == 0 { // the file is also empty while another belay is creating it
		return "", err
	}
	secret, err := unseal(k.Paths.MasterKey, name, strings.TrimSpace(string(data)))
	switch {
	case errors.Is(err, errSealedByNewer):
		return "", fmt.Errorf("%s %w", file, errSealedByNewer)
	case err != nil:
		return "", fmt.Errorf("%s %w with %s", file, ErrSealed, k.Paths.MasterKey)
	}
	return secret, nil
}

// Update passes Read's result to change, and stores and returns the secret that change returns. It holds a lock, so
// that if two belays race, the second sees the first one's secret.
func (k *Keeper) Update(name string, change func(old string, err error) (string, error)) (string, error) {
	if k.Paths.Engagement == "" {
		return k.updateMemory(name, change)
	}
	file := filepath.Join(k.Paths.Engagement, name)
	lock := flock.New(file + ".lock")
	if err := cmp.Or(os.MkdirAll(k.Paths.Engagement, 0o700), lock.Lock()); err != nil {
		return "", fmt.Errorf("%w; let belay write to the engagement's folder", err)
	}
	defer func() { _ = lock.Unlock() }()
	old, err := k.Read(name)
	if errors.Is(err, errSealedByNewer) { // unlike a damaged secret, this one must not be replaced
		return "", err
	}
	secret, err := change(old, err)
	if err != nil || secret == old {
		return secret, err
	}
	sealed, err := seal(k.Paths.MasterKey, secret)
	if err != nil {
		return "", err
	}
	return secret, writePrivate(file, []byte(sealed+"\n"))
}

func (k *Keeper) updateMemory(name string, change func(string, error) (string, error)) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	secret, err := change(k.memory[name], nil)
	if err != nil {
		return "", err
	}
	if k.memory == nil {
		k.memory = map[string]string{}
	}
	k.memory[name] = secret
	return secret, nil
}

// Publish writes data that is not secret to a plain file, and returns its path. A Keeper in memory returns "".
func (k *Keeper) Publish(name string, data []byte) (string, error) {
	if k.Paths.Engagement == "" {
		return "", nil
	}
	file := filepath.Join(k.Paths.Engagement, name)
	if old, _ := os.ReadFile(file); string(old) == string(data) {
		return file, nil
	}
	return file, writePrivate(file, data)
}
