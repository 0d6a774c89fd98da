// Package show renders stored exchanges, findings and pages of rows for a model. All of its text is cut from what the redactor
// returns. It does not apply the scope: package visible does. Start with Redacted.
package show

import (
	"context"
	"fmt"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

const (
	// MaxLine is the most bytes of a URL, a title or another part of one line.
	MaxLine = 300
	// DefaultSlice is how many raw bytes of an exchange a model gets unless it asks for more.
	DefaultSlice = 4000
	// Margin is how many bytes are shown before a match or a difference.
	Margin = 60
)

// Redacted is an exchange with all that a tool may show or search of it.
type Redacted struct {
	URL, Request, Response privacy.Clean
	Raw                    httpmsg.Exchange // for its id, its flags and the like

	rawRequest privacy.Clean // see Viewer.Result
}

// Redact redacts an exchange.
func Redact(x httpmsg.Exchange, r *privacy.Redactor) Redacted {
	url, request, response := r.Exchange(x)
	return Redacted{URL: url, Request: request, Response: response, Raw: x}
}

// Load reads a stored exchange and redacts it.
func Load(ctx context.Context, st *store.Store, id int64, r *privacy.Redactor) (Redacted, error) {
	x, err := st.Exchanges.Get(ctx, id)
	return Redact(x, r), err
}

// URL redacts an address as if a request had been sent to it.
func URL(target httpmsg.Target, path string, r *privacy.Redactor) privacy.Clean {
	return Redact(httpmsg.Exchange{Target: target, Request: []byte("GET " + path + " HTTP/1.1\r\n\r\n")}, r).URL
}

// Method returns the request's method.
func (x Redacted) Method() privacy.Clean {
	line, _, _ := strings.Cut(x.Request.String(), "\n")
	return x.Request.Slice(0, len(httpmsg.Parse([]byte(line)).Method()))
}

// Origin returns the URL without its path.
func (x Redacted) Origin() privacy.Clean {
	return tools.Clip(x.URL.Slice(0, PathStart(x.URL.String())), MaxLine)
}

// PathStart returns where the path begins in a URL.
func PathStart(url string) int {
	_, rest, _ := strings.Cut(url, "://")
	return len(url) - len(rest) + strings.IndexByte(rest+"/", '/')
}

// Headline returns one line with the exchange's id, method, URL and outcome.
func (x Redacted) Headline(r *privacy.Redactor) privacy.Clean {
	outcome := " → no response"
	response := httpmsg.Parse(x.Response.Searchable())
	switch {
	case x.Raw.Partial.Response && len(x.Raw.Response) == 0:
		outcome = " → response missing"
	case x.LacksResponseBody():
		outcome = fmt.Sprintf(" → %d %.60s, body missing", response.Status(), response.MediaType())
	case len(x.Raw.Response) > 0:
		outcome = responseOutcome(response.Status(), response.MediaType(), store.Summarize(x.Raw).Size)
	}
	if x.Raw.Partial.Any() {
		outcome += " (" + x.Raw.Partial.String() + ")"
	}
	if x.Raw.Source == httpmsg.FromBelay {
		outcome += " (sent by belay)"
	}
	if x.Raw.Source == httpmsg.FromRepeater {
		outcome += " (sent by the tester, in Repeater)"
	}
	if x.Raw.Source == httpmsg.FromDefinition {
		outcome += " (an imported file, not traffic)"
	}
	return x.headlineWith(r.Text(outcome))
}

func responseOutcome(status int, mediaType string, size int) string {
	return fmt.Sprintf(" → %d %.60s %dB", status, mediaType, size)
}

func (x Redacted) headlineWith(outcome privacy.Clean) privacy.Clean {
	start := privacy.Format("#%s %s %s", privacy.Number(x.Raw.ID), x.Method(), x.URL)
	return privacy.Join(tools.Clip(start, MaxLine), outcome)
}

// LacksResponseBody reports whether the capture left out the response's body, or cut the response before its body.
func (x Redacted) LacksResponseBody() bool {
	response := httpmsg.Parse(x.Raw.Response)
	return x.Raw.Partial.Response && len(response.Body) == 0 && response.Get("Content-Length") != "0"
}

// Whole returns the text whose bytes an offset counts: the request, then the response.
func (x Redacted) Whole() privacy.Clean { return readable.Raw(x.Request, x.Response) }

// heading returns the headline, and lines about what the messages themselves do not show.
func (x Redacted) heading(r *privacy.Redactor) []privacy.Clean {
	lines := append([]privacy.Clean{x.Headline(r)}, captureNotes(x.Raw)...)
	if x.Raw.Source == httpmsg.FromBelay && x.Raw.Note != "" { // such as that no response came
		lines = append(lines, privacy.Format("belay: %s", tools.Clip(r.Text(x.Raw.Note), MaxLine)))
	}
	if x.Raw.Annotation.Text != "" { // from proxy_history_annotate
		lines = append(lines, privacy.Format("A model's note: %s", r.StoredDraft(x.Raw.Annotation)))
	}
	return lines
}

// Slice shows part of a stored exchange as it is, redacted. Offsets count bytes of [Redacted.Whole].
func Slice(st *store.Store, id int64, offset, length int) tools.Output {
	return tools.Output{Exchanges: []int64{id}, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		x, err := Load(ctx, st, id, r)
		if err != nil {
			return privacy.Clean{}, err
		}
		var head privacy.Clean
		for _, line := range x.heading(r) {
			head = privacy.Format("%s%s\n", head, line)
		}
		whole := x.Whole()
		size := len(whole.String())
		var rest privacy.Clean
		switch {
		case offset >= size:
			rest = privacy.Format("[the exchange has only %s bytes]", privacy.Number(size))
		case length < size-offset:
			rest = privacy.Format("\n[%s of %s bytes; exchange_get with offset %s reads on]",
				privacy.Number(length), privacy.Number(size), privacy.Number(offset+length))
		}
		return privacy.Join(head, whole.Slice(min(offset, size), length), rest), nil
	}}
}

// captureNotes says what the capture lacks, which the messages themselves do not show.
func captureNotes(x httpmsg.Exchange) (lines []privacy.Clean) {
	switch {
	case !x.Partial.Request:
	case httpmsg.Parse(x.Request).LacksBody():
		lines = append(lines,
			privacy.Fixed("belay: the request had a body, which is missing from the capture; it cannot be replayed"))
	default:
		lines = append(lines, privacy.Fixed("belay: the request was cut or altered in the capture; it cannot be replayed"))
	}
	switch {
	case !x.Partial.Response:
	case httpmsg.Parse(x.Response).LacksBody():
		lines = append(lines, privacy.Fixed("belay: the response's body is missing from the capture; do not take it for empty"))
	default:
		lines = append(lines, privacy.Fixed("belay: the response was cut or altered in the capture; what it lacks may have been sent"))
	}
	if x.Stripped {
		lines = append(lines, privacy.Fixed("belay: "+httpmsg.StrippedRemark))
	}
	return lines
}
