package privacy

import (
	"belay/internal/httpmsg"
	"belay/privacy/internal/detect"
)

// Answering returns the redactor for the result of a call that sent a request.
// That request is the call's own arguments, so the rules pass it by.
func (r *Redactor) Answering(call Words) *Redactor {
	other := *r
	other.ownDraft = call.isOwn(r)
	return &other
}

// ShowsDraft reports whether a request is shown as a model wrote it. If that model saw
// real secrets, the request is shown as it was sent, and redacted like traffic.
func (r *Redactor) ShowsDraft(d httpmsg.Draft) bool {
	writtenIn := parseStamp(d.Stamp).mode
	return writtenIn != Off && writtenIn <= r.mode
}

// AsSent redacts the bytes of a request, where Exchange shows the draft. What a model wrote in it gets no handle.
func (r *Redactor) AsSent(x httpmsg.Exchange) Clean {
	x.Response = nil
	c := located(x, r.passOver(x).clean(piecesOf(x)))
	return Join(c[1], c[2])
}

// passOver returns a pass for the messages of an exchange.
func (r *Redactor) passOver(x httpmsg.Exchange) *pass {
	var p *pass
	if x.Draft.Stamp == "" {
		p = r.newPass()
	} else {
		p = r.passFor(r.reflecting(x.Draft))
	}
	p.local.AddHost([]byte(x.Target.Host), true)
	return p
}

// drafted redacts the path and the whole of a request as a model wrote it.
func (r *Redactor) drafted(d httpmsg.Draft) (path, request Clean) {
	s := parseStamp(d.Stamp)
	own := r.ownDraft && !s.inherited
	if own {
		s.lookAlikes = nil
	}
	p := r.passFor(origin{Treatment: byStamp, Stamp: s.String(), Base: d.Base, Derived: true})
	p.rules = p.rules && !own
	text := []byte(d.Text)
	m := httpmsg.Parse(text)
	c := p.clean([]piece{{text: []byte(m.Path())}, {text: text[:len(m.Head)], form: detect.HTTPHead}, {text: text[len(m.Head):]}})
	return c[0], Join(c[1], c[2])
}
