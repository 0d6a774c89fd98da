package mcphttp

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"

	"belay/config"
)

const (
	tokenFile  = "serve-token"
	tokenBytes = 32
	shortToken = 32 // characters
)

// A Token is the server's bearer token: the one that the tester has set, or else one that is kept with the engagement.
type Token struct {
	Secrets *config.SealedSecrets
	Own     func(context.Context) (string, error) // nil if the tester has none

	mu  sync.Mutex
	own string
}

// Get returns the token, and makes the engagement's if there is none.
func (t *Token) Get(ctx context.Context) (string, error) {
	if t.Own != nil {
		return t.getOwn(ctx)
	}
	token, err := t.Secrets.Read(tokenFile)
	if token == "" && err == nil {
		token, err = t.Secrets.Update(tokenFile, func(old string, err error) (string, error) {
			if old != "" || err != nil {
				return old, err
			}
			return newToken(), nil
		})
	}
	if errors.Is(err, config.ErrSealed) {
		return "", fmt.Errorf("%w; rotate the token, or delete that file", err)
	}
	return token, err
}

// getOwn fetches the tester's token only once, since the command that gives it may ask for a passphrase.
func (t *Token) getOwn(ctx context.Context) (_ string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.own == "" {
		t.own, err = t.Own(ctx)
	}
	return t.own, err
}

// Rotate replaces the engagement's token, also for a server in another process.
func (t *Token) Rotate() (string, error) {
	if t.Own != nil {
		return "", errors.New("the token is your own, from [serve]; change it there and start belay again")
	}
	return t.Secrets.Update(tokenFile, func(string, error) (string, error) { return newToken(), nil })
}

func newToken() string {
	random := make([]byte, tokenBytes)
	_, _ = rand.Read(random) // never fails
	return base64.RawURLEncoding.EncodeToString(random)
}

func tokenWarning(token string) string {
	if len([]rune(token)) < shortToken {
		const hint = "use a longer one, or remove it to use the engagement's"
		return fmt.Sprintf("serve.token has under %d characters and may be guessed; %s", shortToken, hint)
	}
	return ""
}
