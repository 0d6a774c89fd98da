package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"belay/internal/httpmsg"
)

// The MCP extensions and raw requests name no scheme. This file replaces the guess where the traffic shows it.

// withProvenTarget resolves a guess that the exchange's own messages prove or disprove.
func withProvenTarget(x httpmsg.Exchange) httpmsg.Exchange {
	if !x.Guessed {
		return x
	}
	request := httpmsg.ParseUncut(x.Request, x.Partial.Request)
	if target, proven := httpmsg.ProvenTarget(request, httpmsg.Parse(x.Response)); proven {
		x.Target = target
		x.Guessed = false
	}
	return x
}

// withBestTarget returns an entry that is about to update a stored exchange. Its guess does not replace what is known.
func withBestTarget(w *exchangeWriter, id int64, x httpmsg.Exchange) (httpmsg.Exchange, error) {
	if x.Guessed {
		stored, err := w.exchange(id)
		if err != nil {
			return x, err
		}
		if !stored.Guessed && stored.Target.Host == x.Target.Host {
			x.Target = stored.Target
			x.Guessed = false
		}
	}
	x = withProvenTarget(x)
	w.writtenByTarget[x.Target]++
	return x, nil
}

// resolveGuesses confirms or corrects the guesses that the exchanges written in this transaction may bear on.
func resolveGuesses(w *exchangeWriter) error {
	for target, written := range w.writtenByTarget {
		for _, guess := range []httpmsg.Target{target, target.OtherScheme()} {
			some, err := w.id(`SELECT id FROM exchanges WHERE (host, guessed, port, tls) = (?, 1, ?, ?) LIMIT 1`,
				guess.Host, guess.Port, guess.TLS)
			if some != 0 {
				err = cmp.Or(resolveBySecureCookies(w, guess, written), resolveByHost(w, guess))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// resolveBySecureCookies finds the newest requests that send a Secure cookie back, which happens only over TLS.
func resolveBySecureCookies(w *exchangeWriter, guess httpmsg.Target, written int) error {
	const (
		earlier  = 20 // a cookie comes back soon after it is set
		headSize = 8 << 10
	)
	if httpmsg.TrustedWithoutTLS(guess.Host) {
		return nil
	}
	newest, err := collect(w.ctx, w, func(rows *sql.Rows) (x httpmsg.Exchange, err error) {
		err = rows.Scan(&x.ID, &x.Request, &x.Response)
		return x, err
	}, `SELECT id, substr(request_inline, 1, ?1), substr(response_inline, 1, ?1) FROM messages
		WHERE id IN (SELECT id FROM exchanges WHERE (host, guessed, port, tls) = (?2, 1, ?3, ?4) ORDER BY id DESC LIMIT ?5)
		ORDER BY id`,
		headSize, guess.Host, guess.Port, guess.TLS, written+earlier)
	overTLS := guess
	if !guess.TLS {
		overTLS = guess.OtherScheme()
	}
	secure := secureCookies{}
	for _, x := range newest {
		if err == nil && secure.sentIn(x.Request) {
			err = w.exec(`UPDATE exchanges SET port = ?, tls = 1, guessed = 0 WHERE id = ?`, overTLS.Port, x.ID)
		}
		secure.learn(guess.Host, x.Response)
	}
	return err
}

// secureCookies says of each name=value whether it was last set with the Secure attribute.
type secureCookies map[string]bool

func (s secureCookies) learn(host string, response []byte) {
	for _, header := range httpmsg.Parse(response).Values("Set-Cookie") {
		if cookie, taken := httpmsg.ReadSetCookie(header, host, "/", time.Time{}); taken {
			s[cookie.Name+"="+cookie.Value] = cookie.Secure
		}
	}
}

func (s secureCookies) sentIn(request []byte) bool {
	if len(s) == 0 {
		return false
	}
	sent := httpmsg.CookiePairs(httpmsg.Parse(request).Values("Cookie")...)
	return slices.ContainsFunc(sent, func(pair string) bool { return s[pair] })
}

// resolveByHost resolves all exchanges with one guess, if their host is known to answer under only one scheme.
func resolveByHost(w *exchangeWriter, guess httpmsg.Target) error {
	guessAnswers, err := servesApplication(w, guess)
	if err != nil {
		return err
	}
	otherAnswers, err := servesApplication(w, guess.OtherScheme())
	// Plain HTTP on port 80 is guessed only when the request points to it, so the host's habits cannot overrule that.
	pointsToPlain := !guess.TLS && guess.Port == 80
	resolved := guess
	switch {
	case err != nil || guessAnswers == otherAnswers || otherAnswers && pointsToPlain:
		return err
	case otherAnswers:
		resolved = guess.OtherScheme()
	}
	return w.exec(`UPDATE exchanges SET port = ?, tls = ?, guessed = 0 WHERE (host, guessed, port, tls) = (?, 1, ?, ?)`,
		resolved.Port, resolved.TLS, guess.Host, guess.Port, guess.TLS)
}

// servesApplication reports whether a target is known to serve the application. Over plain HTTP a redirect or an
// error may only turn the client away. What belay sent does not count, since a model chose its scheme.
func servesApplication(w *exchangeWriter, t httpmsg.Target) (bool, error) {
	id, err := w.id(`SELECT id FROM exchanges WHERE (host, guessed, port, tls) = (?, 0, ?, ?) AND source != ?
		AND (tls OR status BETWEEN 200 AND 299) LIMIT 1`, t.Host, t.Port, t.TLS, string(httpmsg.FromBelay))
	return id != 0, err
}
