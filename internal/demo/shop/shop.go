// Package shop is the demo's target: a small web shop with flaws planted in it.
// Its secrets are made afresh at each start.
package shop

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Shop is the web application.
type Shop struct {
	routes                 *http.ServeMux
	hardened               bool
	signingKey, paymentKey string
	passwords              map[string]string

	mu       sync.Mutex
	sessions map[string]string // the user, by cookie or bearer token
	forms    map[string]bool   // the CSRF tokens that were handed out
	secrets  []string
}

// New returns a shop with two customers, alice and bob. A hardened
// one has the same routes and none of the flaws.
func New(hardened bool) *Shop {
	s := &Shop{routes: http.NewServeMux(), hardened: hardened, sessions: map[string]string{}, forms: map[string]bool{}}
	s.signingKey, s.paymentKey = s.newSecret(""), s.newSecret("sk_"+"test_")
	s.passwords = map[string]string{"alice": s.newSecret("A!"), "bob": s.newSecret("B!")}
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /{$}": s.home, "GET /catalogue": s.catalogue, "GET /search": s.search, "GET /reviews": s.reviews,
		"GET /static/app.js": s.script, "GET /static/logo.png": s.logo, "GET /go": s.redirect,
		"GET /login": s.loginForm, "POST /login": s.login, "GET /newsletter": s.newsletter,
		"GET /api/me": s.loggedIn(s.me), "POST /api/token": s.loggedIn(s.token),
		"GET /api/orders": s.loggedIn(s.listOrders), "GET /api/orders/{id}": s.loggedIn(s.order),
		"GET /api/invoices/{id}": s.invoice, "GET /admin": s.admin,
	} {
		s.routes.HandleFunc(pattern, handler)
	}
	return s
}

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.hardened {
		for name, value := range map[string]string{
			"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "X-Frame-Options": "DENY",
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
	}
	s.routes.ServeHTTP(w, r)
}

// Password returns a customer's password.
func (s *Shop) Password(user string) string { return s.passwords[user] }

// Secrets returns every secret that the shop has made so far.
func (s *Shop) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

func (s *Shop) newSecret(prefix string) string {
	random := rand.Text()
	return s.remember(prefix + random[:13] + strings.ToLower(random[13:]))
}

func (s *Shop) remember(secret string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = append(s.secrets, secret)
	return secret
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}
