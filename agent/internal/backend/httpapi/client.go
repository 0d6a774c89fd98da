// Package httpapi is the HTTP client that the kinds for model servers share. A kind describes its [API],
// with one function that writes a request and one that reads the [Records] of the answer. The [Client] handles the
// key, the proxy and the silence limit, turns every failure into a message with a next step, and asks the server
// about its model. The JSON in both directions is the job of package payload.
package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/payload"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// maxErrorBody is how many bytes are read of an answer that is not a reply.
const maxErrorBody = 64 << 10

// closedModel matches the vendors' own models, whose services never leave reasoning in the text.
var closedModel = lazyregexp.New(`(?:^|[/.])(?:claude|gemini|gpt-\d|o\d)`)

// An API holds what the client must know of a server's protocol.
type API struct {
	Name string // for messages
	// ChatPath and ModelsPath are relative to the server's /v1.
	ChatPath, ModelsPath string
	// AddV1 says that base_url is usually written without /v1, so the client adds it where it is missing.
	AddV1 bool
	// JSONLines says that a stream has a JSON object on each line. Otherwise it has server-sent events.
	JSONLines bool
	Header    http.Header // is sent with every request
	// AsRecords converts a reply that came as one document into the records that a stream would have had.
	// It returns nil if the document is not a reply of this API.
	AsRecords func(document gjson.Result) []string

	// Body returns the body of a chat request.
	Body func(*Client, backend.Request) payload.Object
	// Read builds the reply from the records of the answer. It returns nil only if the server has said that the
	// reply is complete.
	Read func(*Client, backend.Request, *Records, *payload.ReplyBuilder) error
	// Describe, if set, asks about the model in the API's own way. If done is false, the list of models is read next.
	Describe func(context.Context, *Client) (facts backend.Facts, done bool)
}

// A Client talks to one server about one model. It implements backend.Backend and backend.Server.
type Client struct {
	Options backend.Options

	api       API
	base      *url.URL
	transport *transport
	explainer explainer
}

// New returns a *Client. It connects to nothing yet.
func New(o backend.Options, api API) (backend.Backend, error) {
	base, err := url.Parse(o.BaseURL)
	if err != nil || base.Host == "" {
		return nil, errors.New(`base_url is missing; add one, such as base_url = "http://127.0.0.1:11434/v1"`)
	}
	base.Path = cmp.Or(base.Path, "/") // With an empty path, JoinPath would give a relative one.
	if api.AddV1 && !strings.HasSuffix(strings.TrimSuffix(base.Path, "/"), "/v1") {
		base = base.JoinPath("v1")
	}
	transport, err := newTransport(o, base.Scheme == "https")
	if err != nil {
		return nil, err
	}
	return &Client{
		Options: o, api: api, base: base, transport: transport,
		explainer: explainer{options: o, api: api, base: base, proxy: transport.proxy},
	}, nil
}

// Info calls the backend local if the server and any proxy are on loopback. The model's name counts too, because
// a local Ollama forwards names such as gemma:cloud and gpt-oss:120b-cloud to its makers' service.
func (c *Client) Info() backend.Info {
	proxy := c.transport.proxy
	loopback := httpmsg.IsLoopback(c.base.Hostname()) && (proxy == nil || httpmsg.IsLoopback(proxy.Hostname()))
	forwarded := strings.HasSuffix(strings.ToLower(c.Options.Model), "cloud")
	return backend.Info{Model: c.Options.Model, Local: loopback && !forwarded}
}

// Encode returns the body that Stream posts.
func (c *Client) Encode(request backend.Request) []byte { return payload.JSON(c.api.Body(c, request)) }

// Stream posts a request and reads the answer.
func (c *Client) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	noLoneTag := !c.Info().Local && closedModel().MatchString(c.Options.Model)
	reply := payload.NewReplyBuilder(emit, noLoneTag)
	err := c.do(ctx, c.api.ChatPath, c.Encode(request), func(stream io.Reader) error {
		defer reply.Flush()
		return c.api.Read(c, request, newRecords(stream, c.api), reply)
	})
	if err != nil {
		return reply.Partial(), err
	}
	return reply.Complete(), nil
}

// Fetch decodes the JSON document at path into answer. The request is a POST of query, or a GET if query is nil.
func (c *Client) Fetch(ctx context.Context, path string, query payload.Object, answer any) error {
	var body []byte
	if query != nil {
		body = payload.JSON(query)
	}
	return c.do(ctx, path, body, func(r io.Reader) error {
		document, err := io.ReadAll(io.LimitReader(r, backend.MaxReply))
		if err != nil {
			return brokenStreamError{}
		}
		if isError(document) || json.Unmarshal(document, answer) != nil {
			return unexpectedDocument(document, "no usable JSON")
		}
		return nil
	})
}

// do makes one request under the silence limit, and words any failure for the tester.
func (c *Client) do(ctx context.Context, path string, body []byte, read func(io.Reader) error) error {
	key, err := c.Options.Key(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	untilSilent, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(c.Options.SilenceLimit, cancel)
	defer timer.Stop()

	err = c.send(untilSilent, path, key, body, func(r io.Reader) error {
		return read(timedReader{Reader: r, timer: timer, limit: c.Options.SilenceLimit})
	})
	switch {
	case ctx.Err() != nil || err == nil:
		return ctx.Err()
	case untilSilent.Err() != nil:
		return c.explainer.silence()
	}
	return c.explainer.explain(err, key)
}

func (c *Client) send(ctx context.Context, path, key string, body []byte, read func(io.Reader) error) error {
	request, err := newRequest(ctx, c.address(path), body)
	if err != nil {
		return err
	}
	for name := range c.api.Header {
		request.Header.Set(name, c.api.Header.Get(name))
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.transport.do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		document, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
		r := parseRejection(document)
		r.status = response.StatusCode
		r.retryAfter = retryAfter(response.Header)
		return r
	}
	return read(response.Body)
}

// address joins path to base_url, and keeps the queries of both.
func (c *Client) address(path string) *url.URL {
	path, query, _ := strings.Cut(path, "?")
	u := c.base.JoinPath(path)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u
}

func newRequest(ctx context.Context, address *url.URL, body []byte) (*http.Request, error) {
	method := http.MethodGet
	header := http.Header{"User-Agent": {httpmsg.ModelAgent}}
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	// llama-server closes a connection after a stream without saying so, which can break the next request.
	// Only a connection that cost a TLS handshake is worth reusing.
	request.Close = address.Scheme == "http"
	return request, nil
}

// A timedReader runs the silence timer only while it waits for the server. A keep-alive comment thus counts as
// a sign of life, and time that belay spends between reads does not count as silence.
type timedReader struct {
	io.Reader
	timer *time.Timer
	limit time.Duration
}

func (r timedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	defer r.timer.Stop()
	return r.Reader.Read(p)
}
