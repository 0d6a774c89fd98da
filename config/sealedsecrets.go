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

// ErrSealed is the cause when one of the SealedSecrets is damaged, or was sealed with another master key.
var ErrSealed = errors.New("cannot be unsealed")

// SealedSecrets holds the secrets that belay makes for an engagement, each in a sealed file.
// With zero Paths it holds them in memory. It is safe for concurrent use.
type SealedSecrets struct {
	Paths Paths

	mu     sync.Mutex
	memory map[string]string
}

// Read returns a secret, or "" if there is none yet. It writes nothing.
func (s *SealedSecrets) Read(name string) (string, error) {
	if s.Paths.Engagement == "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.memory[name], nil
	}
	file := filepath.Join(s.Paths.Engagement, name)
	data, err := readIfExists(file)
	if len(data) == 0 { // the file is also empty while another belay is creating it
		return "", err
	}
	secret, err := unseal(s.Paths.MasterKey, name, strings.TrimSpace(string(data)))
	switch {
	case errors.Is(err, errSealedByNewer):
		return "", fmt.Errorf("%s %w", file, errSealedByNewer)
	case err != nil:
		return "", fmt.Errorf("%s %w with %s", file, ErrSealed, s.Paths.MasterKey)
	}
	return secret, nil
}

// Update passes Read's result to change, and stores and returns the secret that change returns. It holds a lock, so
// that if two belays race, the second sees the first one's secret.
func (s *SealedSecrets) Update(name string, change func(old string, err error) (string, error)) (string, error) {
	if s.Paths.Engagement == "" {
		return s.updateMemory(name, change)
	}
	file := filepath.Join(s.Paths.Engagement, name)
	lock := flock.New(file + ".lock")
	if err := cmp.Or(os.MkdirAll(s.Paths.Engagement, 0o700), lock.Lock()); err != nil {
		return "", fmt.Errorf("%w; let belay write to the engagement's folder", err)
	}
	defer func() { _ = lock.Unlock() }()
	old, err := s.Read(name)
	if errors.Is(err, errSealedByNewer) { // unlike a damaged secret, this one must not be replaced
		return "", err
	}
	secret, err := change(old, err)
	if err != nil || secret == old {
		return secret, err
	}
	sealed, err := seal(s.Paths.MasterKey, secret)
	if err != nil {
		return "", err
	}
	return secret, writePrivate(file, []byte(sealed+"\n"))
}

func (s *SealedSecrets) updateMemory(name string, change func(string, error) (string, error)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	secret, err := change(s.memory[name], nil)
	if err != nil {
		return "", err
	}
	if s.memory == nil {
		s.memory = map[string]string{}
	}
	s.memory[name] = secret
	return secret, nil
}

// Publish writes data that is not secret to a plain file, and returns its path. With zero Paths it returns "".
func (s *SealedSecrets) Publish(name string, data []byte) (string, error) {
	if s.Paths.Engagement == "" {
		return "", nil
	}
	file := filepath.Join(s.Paths.Engagement, name)
	if old, _ := os.ReadFile(file); string(old) == string(data) {
		return file, nil
	}
	return file, writePrivate(file, data)
}
