package shop

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
)

func (s *Shop) loginForm(w http.ResponseWriter, _ *http.Request) {
	token := s.newSecret("")
	s.mu.Lock()
	s.forms[token] = true
	s.mu.Unlock()
	page(w, "Log in", `<form method="post" action="/login">
<input type="hidden" name="csrf_token" value="`+token+`">
<input name="user"> <input name="password" type="password"> <button>Log in</button>
</form>`)
}

func (s *Shop) login(w http.ResponseWriter, r *http.Request) {
	user := r.PostFormValue("user")
	s.mu.Lock()
	fromForm := s.forms[r.PostFormValue("csrf_token")]
	s.mu.Unlock()
	if password, known := s.passwords[user]; !fromForm || !known || password != r.PostFormValue("password") {
		http.Error(w, "wrong name or password", http.StatusForbidden)
		return
	}
	// Flaw: scripts can read the session cookie.
	cookie := &http.Cookie{Name: "sid", Value: s.startSession(user, s.newSecret("")), Path: "/"}
	if s.hardened {
		cookie.HttpOnly, cookie.SameSite = true, http.SameSiteLaxMode
	}
	http.SetCookie(w, cookie)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *Shop) startSession(user, credential string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[credential] = user
	return credential
}

func (s *Shop) loggedIn(handle func(w http.ResponseWriter, r *http.Request, user string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		credential := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if cookie, err := r.Cookie("sid"); err == nil {
			credential = cookie.Value
		}
		s.mu.Lock()
		user := s.sessions[credential]
		s.mu.Unlock()
		if user == "" {
			writeJSON(w, http.StatusUnauthorized, object{"error": "log in first"})
			return
		}
		handle(w, r, user)
	}
}

func (s *Shop) me(w http.ResponseWriter, r *http.Request, user string) {
	// Flaw: any site may read this with the visitor's cookies.
	if origin := r.Header.Get("Origin"); origin != "" && !s.hardened {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	}
	newsletter := "/newsletter"
	if !s.hardened { // Flaw: a credential in a URL.
		newsletter += "?token=" + s.newSecret("")
	}
	email := user + "@customers.example"
	writeJSON(w, http.StatusOK, object{"user": user, "email": email, "role": "customer", "newsletter": newsletter})
}

func (s *Shop) token(w http.ResponseWriter, _ *http.Request, user string) {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":%q,"role":"customer","exp":%d}`, user, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, []byte(s.signingKey))
	mac.Write([]byte(signed))
	jwt := signed + "." + s.remember(encode(mac.Sum(nil)))
	writeJSON(w, http.StatusOK, object{"access_token": s.startSession(user, jwt), "token_type": "Bearer", "expires_in": 3600})
}

func (s *Shop) newsletter(w http.ResponseWriter, _ *http.Request) {
	page(w, "Newsletter", "<p>You get our letter once a month.</p>")
}

// admin has a flaw: it takes a client's word for being on the shop's own machine.
func (s *Shop) admin(w http.ResponseWriter, r *http.Request) {
	if s.hardened || r.Header.Get("X-Forwarded-For") != "127.0.0.1" {
		http.Error(w, "staff only", http.StatusForbidden)
		return
	}
	page(w, "Staff", "<p>3 orders are waiting to be packed.</p>")
}
