// Package wire is what the HTTP kinds share: the connection, the reading of a
// stream, the wording of failures, and what a server says of itself.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/internal/httpmsg"
)

// maxDocument is how much is read of an answer that is not the one asked for.
const maxDocument = 64 << 10

// closedModel matches the vendors' own models, whose services never leave reasoning in the text.
var closedModel = regexp.MustCompile(`(?:^|[/.])(?:claude|gemini|gpt-\d|o\d)`)

// A Dialect is what the connection must know of an API.
type Dialect struct {
	Name         string
	Chat, Models string // paths, from the server's /v1
	// Rooted says that base_url is usually written without the /v1.
	Rooted  bool
	Framing Framing
	Header  http.Header
	// Whole returns the records that say what a whole reply says, for a server that sends one
	// in place of a stream. It returns none if the document is no reply of this API.
	Whole func(document gjson.Result) []string
}

// A Client talks to one server about one model. It is a backend.Server.
type Client struct {
	options backend.Options
	dialect Dialect
	base    *url.URL
	route   *route
}

// New connects to nothing yet.
func New(o backend.Options, d Dialect) (*Client, error) {
	base, err := url.Parse(o.BaseURL)
	if err != nil || base.Host == "" {
		return nil, errors.New(`base_url is missing; add one, such as base_url = "http://127.0.0.1:11434/v1"`)
	}
	base.Path = cmp.Or(base.Path, "/") // or JoinPath gives a relative path
	if d.Rooted && !strings.HasSuffix(strings.TrimSuffix(base.Path, "/"), "/v1") {
		base = base.JoinPath("v1")
	}
	route, err := newRoute(o, base.Scheme == "https")
	if err != nil {
		return nil, err
	}
	return &Client{options: o, dialect: d, base: base, route: route}, nil
}

// Info looks at the model's name too: a loopback Ollama forwards names such as
// gemma:cloud and gpt-oss:120b-cloud to its makers' service.
func (c *Client) Info() backend.Info {
	local := httpmsg.IsLoopback(c.base.Hostname()) && (c.route.proxy == nil || httpmsg.IsLoopback(c.route.proxy.Hostname()))
	return backend.Info{Model: c.options.Model, Local: local && !strings.HasSuffix(strings.ToLower(c.options.Model), "cloud")}
}

// Chat sends body, and has read fill a reply from the records that come back.
// read returns nil only if the server has said that the reply is whole.
func (c *Client) Chat(ctx context.Context, body []byte, emit func(backend.Delta), read func(io.Reader, *Reply) error) (backend.Reply, error) {
	reply := Reply{emit: emit}
	reply.tags.noLoneTag = !c.Info().Local && closedModel.MatchString(c.options.Model)
	err := c.exchange(ctx, c.dialect.Chat, body, func(stream io.Reader) error {
		defer reply.tags.flush(reply.pass)
		return read(newRecords(stream, c.dialect), &reply)
	})
	if err != nil {
		return backend.Reply{Text: reply.text.String(), Usage: reply.Usage}, err
	}
	return reply.whole(), nil
}

// Fetch decodes the JSON document at path. With a question, it is a POST.
func (c *Client) Fetch(ctx context.Context, path string, question Object, answer any) error {
	var body []byte
	if question != nil {
		body = JSON(question)
	}
	return c.exchange(ctx, path, body, func(r io.Reader) error {
		document, err := io.ReadAll(io.LimitReader(r, backend.MaxReply))
		if err != nil {
			return errBroken
		}
		if isError(document) || json.Unmarshal(document, answer) != nil {
			return unexpected(document, "no usable JSON")
		}
		return nil
	})
}

// exchange makes one request under the silence timer, and explains its failure.
func (c *Client) exchange(ctx context.Context, path string, body []byte, read func(io.Reader) error) error {
	key, err := c.options.Key(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(c.options.Silence, cancel)
	defer timer.Stop()

	err = c.send(call, path, key, body, func(r io.Reader) error { return read(watched{r, timer, c.options.Silence}) })
	switch {
	case ctx.Err() != nil || err == nil:
		return ctx.Err()
	case call.Err() != nil:
		return c.silent()
	}
	return c.explain(err, key)
}

func (c *Client) send(ctx context.Context, path, key string, body []byte, read func(io.Reader) error) error {
	request, err := newRequest(ctx, c.address(path), body)
	if err != nil {
		return err
	}
	for name := range c.dialect.Header {
		request.Header.Set(name, c.dialect.Header.Get(name))
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.route.do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		document, _ := io.ReadAll(io.LimitReader(response.Body, maxDocument))
		r := rejectionIn(document)
		r.status, r.after = response.StatusCode, retryAfter(response.Header)
		return r
	}
	return read(response.Body)
}

// address keeps any query of base_url after the path.
func (c *Client) address(path string) *url.URL {
	path, query, _ := strings.Cut(path, "?")
	u := c.base.JoinPath(path)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u
}

func newRequest(ctx context.Context, address *url.URL, body []byte) (*http.Request, error) {
	method, header := http.MethodGet, http.Header{"User-Agent": {httpmsg.ModelAgent}}
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// llama-server closes a connection after a stream without saying so, which can
	// break the next request. Only one with a TLS handshake is worth keeping.
	request.Header, request.Close = header, address.Scheme == "http"
	return request, nil
}

// watched runs the timer only while it waits for the server. A keep-alive
// comment thus counts as a sign of life, and a slow reader is not silence.
type watched struct {
	io.Reader
	timer   *time.Timer
	silence time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.silence)
	defer w.timer.Stop()
	return w.Reader.Read(p)
}
