// Package evidence shows an exchange as the proof of a finding: who asked, the request, the part of the response that matters,
// and a command that repeats it. It works on redacted text alone. Start with Proofs.
//
// A body with no quote is shown whole if it is short. Of a longer page, a proof has the text that the finding's other pages
// lack, or else its main text. There is no command for a request that is partial, binary or very long.
package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/internal/vault"
)

// A Proof is one exchange, cut down to what a reader needs.
type Proof struct {
	Exchange int64  `json:"exchange"`
	User     string `json:"user"`  // empty for no login, and where it is uncertain
	Asked    string `json:"asked"` // such as "as bob" or "with no login"
	Caption  string `json:"caption"`

	Request  Message `json:"request"`
	Response Message `json:"response"` // empty if none was recorded

	Curl         string        `json:"curl"` // empty if no command can repeat the request
	Placeholders []Placeholder `json:"-"`
}

// A Message is the lines of a request or a response that are shown. Its line ends are line feeds.
type Message []Stretch

// A Stretch is a part of a Message.
type Stretch struct {
	Text   string
	Marked bool // the finding points at it
}

// Bracketed returns the message with two texts around each marked stretch.
func (m Message) Bracketed(opening, closing string) string {
	var text strings.Builder
	for _, s := range m {
		if s.Marked {
			s.Text = opening + s.Text + closing
		}
		text.WriteString(s.Text)
	}
	return text.String()
}

// MarshalText makes the message one string in JSON.
func (m Message) MarshalText() ([]byte, error) { return []byte(m.Bracketed("", "")), nil }

// A Subject is an exchange, with what a finding says of it.
type Subject struct {
	vault.RedactedExchange
	User     string          // redacted
	Excerpts []vault.Excerpt // those that point into it
	Caption  string          // belay's own, which comes before those of the excerpts
	// AllHeaders shows the response's headers though none is marked, as the proof that one is missing.
	AllHeaders bool
	// IsRetest also shows the headers that are marked in the first subject, whatever has become of them.
	IsRetest bool
}

// Proofs returns the proofs of one finding. What the tripwire would ask about is blanked out in them.
func Proofs(subjects []Subject) []Proof {
	proofs := make([]Proof, len(subjects))
	responses := responsesOf(subjects)
	// A probe can hide in a hidden value, as in a cookie. Its command must then not share a variable with the baseline's.
	values, varying := map[string]string{}, map[string]bool{}
	for i, s := range subjects {
		proofs[i] = newProof(s)
		families := responses[i].markedFamilies()
		if s.IsRetest {
			maps.Copy(families, responses[0].markedFamilies())
		}
		proofs[i].Response = responses[i].asResponse(s.AllHeaders || s.IsRetest && subjects[0].AllHeaders, families, responses)
		proofs[i].Curl, proofs[i].Placeholders = command(s, nil)
		for _, p := range proofs[i].Placeholders {
			values[p.Name] = cmp.Or(values[p.Name], p.hidden)
			varying[p.Name] = varying[p.Name] || values[p.Name] != p.hidden
		}
	}
	for i, s := range subjects {
		if slices.ContainsFunc(proofs[i].Placeholders, func(p Placeholder) bool { return varying[p.Name] }) {
			proofs[i].Curl, proofs[i].Placeholders = command(s, varying)
		}
	}
	return proofs
}

// markedSource returns a subject's request or response, with the quotes in it marked.
func (s Subject) markedSource(part finding.Part) source {
	message := s.Request
	if part == finding.Response {
		message = s.Response
	}
	marked := newSource(message)
	for _, x := range s.Excerpts {
		if x.Quoted && (x.Part == finding.Response) == (part == finding.Response) {
			marked.mark(x.Start, len(x.Marked.String()))
		}
	}
	return marked
}

// responsesOf reads the text of the pages only if a long one has no mark to show.
func responsesOf(subjects []Subject) (responses []source) {
	for _, s := range subjects {
		responses = append(responses, s.markedSource(finding.Response))
	}
	needsText := func(s source) bool { return s.isPage() && len(s.bodyText()) > shortBody && !s.isMarked(s.body()) }
	if slices.ContainsFunc(responses, needsText) {
		for i, s := range responses {
			if s.isPage() {
				responses[i].passages = s.readPassages()
			}
		}
	}
	return responses
}

// newProof returns a proof without its response and its command, which depend on the finding's other proofs.
func newProof(s Subject) Proof {
	p := Proof{Exchange: s.Summary.ID, User: s.User}
	request := s.markedSource(finding.Request)
	captions := []string{s.Caption}
	for _, x := range s.Excerpts {
		captions = append(captions, string(x.Caption.Searchable()))
	}
	p.Caption = strings.Join(slices.DeleteFunc(captions, func(caption string) bool { return caption == "" }), " · ")
	p.Request = request.asRequest()
	switch {
	case s.User != "":
		p.Asked = "as " + s.User
	case len(users.Carried(httpmsg.Parse([]byte(request.text)))) == 0:
		p.Asked = "with no login"
	default:
		p.Asked = "as no known user"
	}
	return p
}
