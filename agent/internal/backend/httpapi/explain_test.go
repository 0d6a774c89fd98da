package httpapi_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/openai"
	"belay/config"
)

func TestAnErrorKeepsItsCauseButNoPartOfTheKey(t *testing.T) {
	key := strings.Repeat("Zq81hhTT", 3)
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusUnauthorized, `{"error":{"message":"wrong: ` + key[:20] + `..."}}`, "wrong: [the key]...;"},
		{http.StatusOK, `{"error":{"message":"quota gone"}}`, "with an error: quota gone; look at"},
		{http.StatusForbidden, "<html><title>Blocked by policy</title>", `titled "Blocked by policy"; a proxy or a firewall`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		options := backendtest.Options(config.Backend{BaseURL: server.URL})
		options.Key = func(context.Context) (string, error) { return key, nil }
		b, err := openai.NewChat(options)
		if err == nil {
			_, _, err = backendtest.Ask(t.Context(), b)
		}
		server.Close()
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.body, err)
		}
	}
}
