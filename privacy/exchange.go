package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/detect"
)

// Exchange redacts an exchange's address, request and response together, so that what is found in one is hidden in
// the others. A request that a model wrote is shown as it was written, if ShowsDraft allows that.
func (r *Redactor) Exchange(x httpmsg.Exchange) (url, request, response Clean) {
	p, pieces := newExchangePass(r, x), exchangePieces(x)
	if !r.ShowsDraft(x.Draft) {
		c := locatedIn(x, p.clean(pieces))
		request, response = joinMessage(c[requestHead], c[requestBody]), joinMessage(c[responseHead], c[responseBody])
		return Join(redactTarget(r, x.Target), c[requestPath]), request, response
	}
	// Redacting the bytes that were sent would tell the model which of its guesses are right.
	path, request := redactRequestDraft(r, x.Draft)
	return Join(redactTarget(r, x.Target), path), request, Join(locatedIn(x, p.clean(pieces[responseHead:]))...)
}

// joinMessage keeps a head and its body apart, even if the empty line between them was hidden with a value.
func joinMessage(head, body Clean) Clean {
	if body.text == "" || strings.HasSuffix(head.text, "\n\r\n") || strings.HasSuffix(head.text, "\n\n") {
		return Join(head, body)
	}
	return Join(head, Fixed("\r\n\r\n"), body)
}

// SentRequest redacts the bytes of a request as they were sent, even where Exchange would show its draft.
// What a model wrote in it gets no handle.
func (r *Redactor) SentRequest(x httpmsg.Exchange) Clean {
	x.Response = nil
	c := locatedIn(x, newExchangePass(r, x).clean(exchangePieces(x)))
	return Join(c[requestHead], c[requestBody])
}

// ShowsDraft reports whether Exchange shows a request as a model wrote it. If that model worked under a looser
// mode or in Off, the draft may hold real secrets. The request is then shown as it was sent, and redacted like traffic.
func (r *Redactor) ShowsDraft(d httpmsg.Draft) bool {
	writtenIn := parseProvenance(d.Provenance).mode
	return writtenIn != Off && writtenIn <= r.mode
}

// ForResultOf returns the redactor for the result of a call that sent a request.
// That request is the call's own arguments, so Exchange does not apply the rules to it.
func (r *Redactor) ForResultOf(call ModelText) *Redactor {
	other := *r
	other.ownRequest = call.returnsToWriter(r)
	return &other
}

// newExchangePass returns a pass that knows the exchange's host, and what a model wrote in its request.
func newExchangePass(r *Redactor, x httpmsg.Exchange) *pass {
	var p *pass
	if x.Draft.Provenance == "" {
		p = newPass(r)
	} else {
		p = newGuardedPass(r, policyQuotingDrafts(r, x.Draft))
	}
	p.local.AddHost([]byte(x.Target.Host), true)
	return p
}

// locatedIn notes in each secret that the texts hide that it was seen in x.
func locatedIn(x httpmsg.Exchange, texts []Clean) []Clean {
	for _, text := range texts {
		for _, m := range text.marks {
			if m.hidden != nil {
				m.hidden.locate(x)
			}
		}
	}
	return texts
}

// redactTarget returns the scheme, host and port of a URL.
func redactTarget(r *Redactor, t httpmsg.Target) Clean {
	host := r.Host(t.Host)
	if host.text == t.Host {
		return hideCustomValues(r, t.URL(""))
	}
	t.Host = host.text
	return Join(Clean{text: t.Scheme() + "://"}, host, Clean{text: t.Authority()[len(t.Host):]})
}

// redactRequestDraft redacts the path and the whole of a request as a model wrote it.
func redactRequestDraft(r *Redactor, d httpmsg.Draft) (path, request Clean) {
	written := parseProvenance(d.Provenance)
	own := r.ownRequest && !written.inherited
	if own {
		written.lookAlikes = nil
	}
	p := newGuardedPass(r, guessPolicy{handling: keepRecordedGuesses, provenance: written.String(), base: d.Base, fromModel: true})
	p.rules = p.rules && !own
	text := []byte(d.Text)
	m := httpmsg.Parse(text)
	c := p.clean([]piece{{text: []byte(m.Path())}, {text: text[:len(m.Head)], form: detect.HTTPHead}, {text: text[len(m.Head):]}})
	return c[requestPath], Join(c[requestHead], c[requestBody])
}
