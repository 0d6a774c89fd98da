package cli

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"belay/agent/internal/backend"
)

func kinds() map[string]func(backend.Options) (backend.Backend, error) {
	return map[string]func(backend.Options) (backend.Backend, error){
		"claude": Claude, "gemini": Gemini, "codex": Codex, "opencode": OpenCode, "copilot": Copilot,
	}
}

func kind(t *testing.T, name string, o backend.Options) backend.Backend {
	t.Helper()
	b, err := kinds()[name](o)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func withKey(o backend.Options, key string) backend.Options {
	o.Key = func(context.Context) (string, error) { return key, nil }
	return o
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
