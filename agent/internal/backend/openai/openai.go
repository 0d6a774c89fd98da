// Package openai has the kinds that speak OpenAI's two APIs. NewChat speaks Chat Completions, as served by
// llama.cpp, Ollama, vLLM, LM Studio, OpenRouter and others, and NewResponses speaks Responses. For each API, one
// file writes the request and another assembles the reply.
package openai

import (
	"bytes"
	"io"
	"net/http"
	"path"

	goopenai "github.com/sashabaranov/go-openai"

	"belay/agent/internal/backend/httpapi"
	"belay/internal/lazyregexp"
)

var reasoningModel = lazyregexp.New(`^(?:o\d|gpt-(?:[5-9]|[12]\d|daybreak))`)

// isReasoningModel reports whether model is one of OpenAI's reasoning models, which refuse a temperature.
func isReasoningModel(model string) bool { return reasoningModel().MatchString(path.Base(model)) }

// An openStream is the HTTP client that go-openai is given. It answers with a stream that package httpapi has
// already opened. go-openai does not make the request itself, because it would put the path after a query in
// base_url, drop opaque data, and refuse the names of some models whatever the server.
type openStream struct {
	records *httpapi.Records
	unread  bytes.Buffer
}

func (s *openStream) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(s)}, nil
}

// Read gives each record as a server-sent event.
func (s *openStream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 {
		record, err := s.records.Next()
		if err != nil {
			return 0, err
		}
		s.unread.WriteString("data: ")
		// The space keeps go-openai from taking {"error":null,…} for an error.
		if rest, ok := bytes.CutPrefix(record, []byte(`{"error":`)); ok {
			s.unread.WriteString(`{ "error":`)
			record = rest
		}
		s.unread.Write(record)
		s.unread.WriteString("\n\n")
	}
	return s.unread.Read(p)
}

// clientReading returns a client whose every stream is records. Callers take each record as raw JSON, because
// go-openai's types drop reasoning and opaque data.
func clientReading(records *httpapi.Records) *goopenai.Client {
	options := goopenai.DefaultConfig("")
	options.HTTPClient = &openStream{records: records}
	return goopenai.NewClientWithConfig(options)
}
